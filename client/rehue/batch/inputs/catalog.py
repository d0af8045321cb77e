"""A catalog: a table with one row for each image, whose other columns become that reference's fields."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath

from rehue.batch.inputs.tables import columns_of, folded, headers_beside, read_table, write_table
from rehue_shared.errors import RehueError, TooLargeError, UsageError
from rehue_shared.fields import MAX_CATALOG_ROWS, Fields, check_fields
from rehue_shared.images import IMAGE_SUFFIXES

MAX_CATALOG_BYTES = 256 * 2**20
KEY_COLUMNS = ("file", "name")
"""The first of these that a table has says which image a row is for."""


@dataclass(frozen=True)
class CatalogRow:
    """The image that a row names, and its other cells."""

    line: int
    file: str
    fields: Fields

    def __str__(self) -> str:
        return f"line {self.line}: {self.file or '(no file name)'}"


@dataclass(frozen=True)
class Assignment:
    """The fields of each image that has a row, by its name, and what was left on either side."""

    fields: dict[str, Fields]
    rows_without_image: list[CatalogRow]
    images_without_row: list[str]


def read_catalog(catalog: bytes | str | PathLike[str]) -> list[CatalogRow]:
    """Read a CSV file or its bytes. Raises `UsageError` or `TooLargeError`, with the line and the cause."""
    label = "The catalog" if isinstance(catalog, bytes) else f"The catalog {Path(catalog)}"
    try:
        if not isinstance(catalog, bytes):
            with Path(catalog).open("rb") as file:
                catalog = file.read(MAX_CATALOG_BYTES + 1)
        return list(_rows(catalog))
    except OSError as error:
        raise UsageError(f"{label} cannot be read: {error.strerror}.") from error
    except RehueError as error:
        raise type(error)(f"{label} cannot be used. {error}") from None


def write_catalog(fields: Mapping[str, Fields]) -> bytes:
    """Return the fields of references, by their names, as a table that `read_catalog` reads."""
    columns = columns_of(fields.values())
    rows = [[KEY_COLUMNS[0], *headers_beside(KEY_COLUMNS[:1], columns)]]
    for name, row in fields.items():
        cells = folded(row)
        rows.append([name, *(cells.get(column, "") for column in columns)])
    return write_table(rows)


def assign_rows(rows: Sequence[CatalogRow], images: Mapping[str, str]) -> Assignment:
    """Give each row to its image. `images` maps a reference's name to its file's path, or to the name again.

    A row may give the name or any end of the path, in any letter case, with or without the suffix. Raises
    `UsageError` if a row fits two images equally well, or if two rows that differ fit one.
    """
    index: dict[str, dict[str, int]] = defaultdict(dict)
    for name, path in images.items():
        for looseness, spelling in _spellings(name, path):
            index[spelling].setdefault(name, looseness)

    def fits(row: CatalogRow) -> tuple[int, list[str]]:
        if row.file in images:
            return 0, [row.file]
        found = index.get("/".join(_parts(row.file)), {})
        least = min(found.values(), default=0)
        return least, [name for name, looseness in found.items() if looseness == least]

    assigned: dict[str, tuple[int, CatalogRow]] = {}
    unused = []
    for (looseness, names), row in sorted(((fits(row), row) for row in rows), key=lambda pair: pair[0][0]):
        free = [name for name in names if name not in assigned or assigned[name][0] == looseness]
        if len(free) > 1:
            raise UsageError(f"The catalog's {row} fits both {free[0]} and {free[1]}. Write the whole name.")
        if not free:
            unused.append(row)
        elif (first := assigned.setdefault(free[0], (looseness, row))[1]).fields != row.fields:
            raise UsageError(f"The catalog's lines {first.line} and {row.line} are both for {free[0]}. Keep one.")
    return Assignment(
        {name: row.fields for name, (_, row) in assigned.items()},
        sorted(unused, key=lambda row: row.line),
        [name for name in images if name not in assigned],
    )


def without_image_suffix(name: str) -> str:
    """Turn "dvd/Alien.jpg" into "dvd/Alien", and leave "Vol. 2" as it is."""
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in IMAGE_SUFFIXES else name


def _rows(data: bytes) -> Iterator[CatalogRow]:
    if len(data) > MAX_CATALOG_BYTES:
        raise TooLargeError(f"It is larger than {MAX_CATALOG_BYTES >> 20} MiB. Split it.")
    key = ""
    for number, row in enumerate(read_table(data, keys=KEY_COLUMNS), 1):
        if number > MAX_CATALOG_ROWS:
            raise TooLargeError(f"It has more than {MAX_CATALOG_ROWS:,} rows. Split it.")
        key = key or next(header for wanted in KEY_COLUMNS for header in row.cells if header.casefold() == wanted)
        fields = {header: value for header, value in row.cells.items() if header != key}
        if not fields:
            raise UsageError(f"It has no column but {key!r}. Separate the columns by commas, semicolons or tabs.")
        check_fields(f"line {row.line}", fields)
        yield CatalogRow(row.line, row.cells[key], fields)
    if not key:
        raise UsageError("It has no rows below its header.")


def _spellings(name: str, path: str) -> Iterator[tuple[int, str]]:
    """Yield the ways to name an image, the most exact first, each with a number that grows as they get looser."""
    parts = _parts(path)
    ends = ["/".join(parts[start:]) for start in range(len(parts))]
    for looseness, spellings in ((1, ["/".join(_parts(name))]), (3, ends)):
        yield from ((looseness, spelling) for spelling in spellings)
        yield from ((looseness + 1, without_image_suffix(spelling)) for spelling in spellings)


def _parts(path: str) -> list[str]:
    folded = unicodedata.normalize("NFC", path).casefold()
    return [part for part in folded.replace("\\", "/").split("/") if part not in ("", ".", "..")]
