"""`--name`: a template for the names of outputs. It touches no file."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import PurePath, PureWindowsPath
from string import Formatter

from rehue.batch.inputs.catalog import without_image_suffix
from rehue.batch.inputs.tables import columns_of, folded
from rehue.result import Result
from rehue_shared.errors import UsageError

PHOTO_TEMPLATE, CROP_TEMPLATE = "{name}", "{name}-{n}"

_UNSAFE = re.compile(r'^\.+|[/\\:*?"<>|\x00-\x1f\x7f-\x9f]')
_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?= *(\.|$))")
_NUMBER_FORMAT = re.compile(r"(0?[1-9]d?)?")
_VALUE_BYTES = 200  # for the library's values in one name; a file system allows 255, and endings need the rest


class NameTemplate:
    """Gives names in the order in which it is asked, which is the order that {n} counts in.

    Making one checks the text, and raises `UsageError`. With `each`, every object of a photo gets a name.
    """

    def __init__(self, text: str, *, has_references: bool, each: bool = False) -> None:
        self._text = text
        self._parts = _parse(text, has_references)
        used = [field for _, field, _ in self._parts if field]
        self.library_fields = [field for field in used if field not in ("name", "n")]
        """{reference} and the catalog's fields, which are known only once a photo has been matched."""
        self._catalog_fields = [field for field in self.library_fields if field != "reference"]
        if each and not (self.library_fields or "n" in used):
            raise UsageError(f"--name {text!r} would give all objects of a photo one name. Add {{n}} or a field.")
        self.numbered = text if "n" in used else f"{text}-{{n}}"
        """A template like this one under which no names clash."""
        self._counted_by = self.library_fields or (["name"] if each and "name" in used else [])
        self._counts: Counter[tuple[str, ...]] = Counter()

    def stem(self, photo: str, result: Result | None = None, *, folder: str = "") -> str:
        """Return the next name for a result or a crop of the file called `photo`: a relative path without a suffix.

        The reference stands in for a field that it lacks, and the photo's name for a missing reference. {n} counts
        for each `folder` and each value of the library's.
        """
        name = without_image_suffix(photo)
        main = result.objects[0] if result and result.objects else None
        label = without_image_suffix(main.reference) if main else name
        known = folded(main.fields) if main and self._catalog_fields else {}
        room = _VALUE_BYTES // max(1, len(self.library_fields))
        values: dict[str, str | int] = {"name": name}
        for field in self.library_fields:
            values[field] = safe_part(known.get(field, "") if field != "reference" else "", room) or safe_part(
                label, room
            )
        series = folder, *(str(values[field]).casefold() for field in self._counted_by)
        self._counts[series] += 1
        values["n"] = self._counts[series]
        return "".join(text + (format(values[field], spec) if field else "") for text, field, spec in self._parts)

    def fields_of(self, result: Result) -> list[Mapping[str, str]]:
        """Return the fields of the result's objects, which fetches them, if the template has a use for them."""
        return [found.fields for found in result.objects] if self._catalog_fields else []

    def check_fields(self, results: Iterable[Result]) -> None:
        """Refuse a field that none of the matched references has, which is most likely mistyped."""
        matched = [fields for result in results for fields in self.fields_of(result)]
        columns = columns_of(matched)
        if matched and (unknown := [field for field in self._catalog_fields if field not in columns]):
            known = ", ".join(f"{{{column}}}" for column in ("name", "n", "reference", *columns))
            advice = "" if columns else " Add fields with: rehue refs add PATH --catalog FILE.csv"
            raise UsageError(
                f"--name {self._text!r}: no reference that was found has a field {unknown[0]!r}. "
                f"The name may hold {known}.{advice}"
            )

    def could_give(self, path: PurePath) -> bool:
        """Whether the template can come to this path's end, with any suffix."""
        stem = "".join(re.escape(text) + {"": "", "n": r" *\d+"}.get(field, "[^/]+") for text, field, _ in self._parts)
        return re.search(rf"(^|/){stem}\.\w+$", path.as_posix()) is not None


def _parse(text: str, has_references: bool) -> list[tuple[str, str, str]]:
    """Split a template into literal text, the field that follows it if any, and that field's format."""
    allowed = "{name}, {n}, {n:03}" + (", {reference} and the catalog's fields" if has_references else "")
    try:
        parts = list(Formatter().parse(text))
    except ValueError as error:
        raise UsageError(f"--name {text!r}: {error}. It may hold {allowed}.") from None
    for _, field, spec, conversion in parts:
        known = field in ("name", "n") or (has_references and bool(field))
        if field is not None and (not known or conversion or (spec and not _is_number_format(field, spec))):
            raise UsageError(f"--name {text!r} has an unknown field. It may hold {allowed}.")
    sample = "".join(literal + ("x" if field else "") for literal, field, _, _ in parts)
    as_path = PureWindowsPath(sample)  # knows both kinds of slash
    if as_path.anchor or ".." in as_path.parts or not sample.rpartition("/")[2].strip("."):
        raise UsageError(f"--name {text!r} must name a file inside the output folder.")
    return [(literal, (field or "").casefold(), spec or "") for literal, field, spec, _ in parts]


def _is_number_format(field: str, spec: str) -> bool:
    return field == "n" and _NUMBER_FORMAT.fullmatch(spec) is not None


def safe_part(value: str, room: int = _VALUE_BYTES) -> str:
    """Make any text one plain part of a file name on any system, of at most `room` bytes."""
    short = value.encode(errors="replace")[:room].decode(errors="ignore").strip().rstrip(". ")
    return _WINDOWS_DEVICE.sub(r"\1-", _UNSAFE.sub("-", short))
