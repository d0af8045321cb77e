"""CSV, read as spreadsheets save it and written so that they open it rightly. Every value is text."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from rehue_shared.errors import UsageError

_SEPARATORS = ",;\t"
_HEADER_SEARCH_LINES = 50  # room for any title and notes above the table
# A spreadsheet evaluates a cell that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


@dataclass(frozen=True)
class Row:
    """The cells of a row by their headers, and the line of the file that it starts on."""

    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    cells: list[str]

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))


def read_table(data: bytes, *, keys: Collection[str]) -> Iterator[Row]:
    """Yield the rows that are not empty below the header, which has one of the lower-case `keys` in any letter case."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError('It is not UTF-8 text. In the spreadsheet, save it as "CSV UTF-8".') from None
    lines = io.StringIO(unicodedata.normalize("NFC", text), newline=None).readlines()
    header = _find_header(lines[:_HEADER_SEARCH_LINES], keys)
    for line, cells in islice(_records(lines, header), 1, None):
        if not any(cells) or cells == header.cells:  # tables that were pasted together repeat their header
            continue
        pairs = list(zip_longest(header.cells, cells, fillvalue=""))
        for column, (name, value) in enumerate(pairs, 1):
            if value and not name:
                raise UsageError(
                    f"Line {line} has {value[:40]!r} in column {column}, which has no header. "
                    f"Give it one, or put quotes around values that hold {header.separator!r}."
                )
        yield Row(line, {name: value for name, value in pairs if name})


def write_table(rows: Iterable[Sequence[str]]) -> bytes:
    """Return the rows as CSV in which no cell is taken for a formula. `read_table` gives the same values back."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # without the BOM, Excel misreads accents


def columns_of(rows: Iterable[Iterable[str]]) -> dict[str, str]:
    """Map the headers that the rows use, in folded case, to their first spelling, in the order of first use."""
    columns: dict[str, str] = {}
    for row in rows:
        for header in row:
            columns.setdefault(header.casefold(), header)
    return columns


def headers_beside(taken: Collection[str], columns: Mapping[str, str]) -> list[str]:
    """Return the headers of a catalog's `columns` for a table that has lower-case headers of its own."""
    return [f"{header} (catalog)" if column in taken else header for column, header in columns.items()]


def folded(cells: Mapping[str, str]) -> dict[str, str]:
    """Return a row's cells by their headers in folded case."""
    return {header.casefold(): value for header, value in cells.items()}


def _find_header(lines: Sequence[str], keys: Collection[str]) -> _Header:
    """Take the line that has a key and most cells, or the first of several such lines."""
    choices: list[_Header] = []
    for separator in _SEPARATORS:
        for number, text in enumerate(lines, 1):
            cells = _split(text, separator)
            if any(cell.casefold() in keys for cell in cells):
                choices.append(_Header(number, separator, cells))
    if not choices:
        raise UsageError(
            f"It has no column headed {' or '.join(map(repr, keys))}, which says what image a row is for. "
            "Add one, and separate the columns by commas, semicolons or tabs."
        )
    found = max(choices, key=lambda choice: choice.width)
    for other in choices:  # an empty line is what sets a table off from notes above it
        is_rival = other.width == found.width and other.line > found.line and other.cells != found.cells
        if is_rival and not any(_split(lines[other.line - 2], other.separator)):
            raise UsageError(f"Lines {found.line} and {other.line} both look like the header. Keep only the table.")
    line, cells = next(_records(lines, found))  # a header may hold a line break
    names = [cell.casefold() for cell in cells if cell]
    if len(set(names)) < len(names):
        twice = next(name for index, name in enumerate(names) if name in names[:index])
        raise UsageError(f"Line {line} has two columns headed {twice!r}. Rename one.")
    return _Header(line, found.separator, cells)


def _split(line: str, separator: str) -> list[str]:
    try:
        return _cleaned(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return []


def _records(lines: Sequence[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Yield each record from the header on, with its first line."""
    reader = csv.reader(lines[header.line - 1 :], delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.line
    try:
        for cells in reader:
            yield line, _cleaned(cells)
            line = header.line + reader.line_num
    except csv.Error as error:
        raise UsageError(f"Line {line} cannot be read ({error}). Check that its quotes are closed.") from None


def _cleaned(cells: Iterable[str]) -> list[str]:
    stripped = (cell.strip() for cell in cells)
    return [cell.removeprefix("'") if _FORMULA.match(cell) else cell for cell in stripped]
