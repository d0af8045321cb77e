"""TIFF's directories of tagged fields, which hold the structure of a TIFF file and all of EXIF."""

import struct
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple


class Tag(IntEnum):
    """The fields that rehue reads or changes."""

    INTEROP_INDEX = 1
    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    MAKE = 271
    STRIP_OFFSETS = 273
    ORIENTATION = 274
    STRIP_ROWS = 278
    STRIP_SIZES = 279
    X_RESOLUTION = 282
    Y_RESOLUTION = 283
    RESOLUTION_UNIT = 296
    PAGE_NUMBER = 297
    TILE_OFFSETS = 324
    TILE_SIZES = 325
    SUBDIRECTORIES = 330
    EXTRA_SAMPLES = 338
    SAMPLE_FORMAT = 339
    THUMBNAIL_OFFSET = 513
    THUMBNAIL_SIZE = 514
    REFERENCE_LEVELS = 532
    XMP = 700
    IPTC = 33723
    PHOTOSHOP = 34377
    EXIF = 34665
    PROFILE = 34675
    GPS = 34853
    SUBJECT_AREA = 37396
    MAKER_NOTE = 37500
    LAYERS = 37724
    COLOR_SPACE = 40961
    PIXEL_WIDTH = 40962
    PIXEL_HEIGHT = 40963
    INTEROP = 40965
    SUBJECT_LOCATION = 41492
    DNG_VERSION = 50706
    DNG_PRIVATE = 50740
    CONTENT_CREDENTIALS = 52545


GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
"""Scale, tie points, transformation, and the keys with their numbers and texts."""
BYTE, SHORT, LONG, RATIONAL, UNDEFINED = 1, 3, 4, 5, 7
_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 18: 8, 129: 1}
_UNSIGNED = {BYTE: "B", SHORT: "H", LONG: "I", RATIONAL: "I", 13: "I", 16: "Q", 18: "Q"}
_CHILDREN = {None: (Tag.EXIF, Tag.GPS), Tag.EXIF: (Tag.INTEROP,)}
HEADER_BYTES = 8
_MAX_FIELDS = 4096  # in one directory, as in libtiff


class Field(NamedTuple):
    """A value as it is stored, and where it lay in the data that it was read from."""

    kind: int
    value: bytes | memoryview
    offset: int = 0


@dataclass
class Directory:
    """Fields by their tags, with the EXIF, GPS and interoperability directories as children."""

    order: str = "<"
    fields: dict[int, Field] = field(default_factory=dict)
    children: dict[int, "Directory"] = field(default_factory=dict)
    following: int = 0
    """The offset of the next directory: another page, or in EXIF the thumbnail."""

    def numbers(self, tag: int, limit: int = 2**24) -> tuple[int, ...]:
        """Return a field's unsigned integers, two for each rational, or none if it holds something else."""
        found = self.fields.get(tag)
        if not found or not (code := _UNSIGNED.get(found.kind)):
            return ()
        count = min(len(found.value) // struct.calcsize(code), limit)
        return struct.unpack_from(f"{self.order}{count}{code}", found.value)

    def number(self, tag: int, default: int = 0) -> int:
        """Return a field's first integer."""
        return next(iter(self.numbers(tag, 1)), default)

    def raw(self, tag: int) -> bytes:
        """Return a field's bytes, or none if it is missing."""
        return bytes(self.fields[tag].value) if tag in self.fields else b""

    def put(self, tag: int, kind: int, *numbers: int) -> None:
        """Set a field to unsigned integers."""
        self.fields[tag] = Field(kind, struct.pack(f"{self.order}{len(numbers)}{_UNSIGNED[kind]}", *numbers))

    def copy(self, order: str | None = None) -> "Directory":
        """Return a copy that is safe to change, in another byte order if one is given."""
        order = order or self.order
        fields = {tag: found if order == self.order else _swapped(found) for tag, found in self.fields.items()}
        return Directory(order, fields, {tag: child.copy(order) for tag, child in self.children.items()})


def _swapped(found: Field) -> Field:
    size = 4 if found.kind in (RATIONAL, 10) else _SIZES[found.kind]
    swapped = bytearray(found.value)
    for index in range(size):
        swapped[index::size] = bytes(found.value[size - 1 - index :: size])
    return found._replace(value=bytes(swapped))


def read_directory(data: bytes, offset: int | None = None, *, role: Tag | None = None) -> Directory:
    """Read the directory at `offset` of TIFF or BigTIFF data, by default the first.

    Fields and children that point outside the data are left out. Raises `struct.error` if the directory does.
    """
    order = "<" if data.startswith(b"II") else ">"
    big = struct.unpack_from(order + "H", data, 2)[0] == 43
    if offset is None:
        offset = struct.unpack_from(order + ("8xQ" if big else "4xI"), data)[0]
    directory = read_fields(data, offset, order, big=big)
    _adopt_children(directory, data, _CHILDREN.get(role, ()))
    return directory


def read_fields(data: bytes, offset: int, order: str, *, big: bool = False) -> Directory:
    """Read one directory without its children, from data that need not have TIFF's header."""
    pointer = struct.Struct(order + ("Q" if big else "I"))
    counter = struct.Struct(order + ("Q" if big else "H"))
    entry = struct.Struct(order + ("HHQQ" if big else "HHII"))
    start = min(offset, len(data)) + counter.size
    end = start + entry.size * counter.unpack_from(data, start - counter.size)[0]
    if end - start > _MAX_FIELDS * entry.size:
        raise struct.error("too many fields")

    directory = Directory(order)
    for place in range(start, end, entry.size):
        tag, kind, count, target = entry.unpack_from(data, place)
        size = count * _SIZES.get(kind, 0)
        if size <= pointer.size:
            target = place + entry.size - pointer.size
        if size and target + size <= len(data):
            directory.fields[tag] = Field(kind, memoryview(data)[target : target + size], target)
    if end + pointer.size <= len(data):
        directory.following = pointer.unpack_from(data, end)[0]
    return directory


def _adopt_children(directory: Directory, data: bytes, tags: tuple[Tag, ...]) -> None:
    for tag in tags:
        offset = directory.number(tag)
        directory.fields.pop(tag, None)
        try:
            if offset:
                directory.children[tag] = read_directory(data, offset, role=tag)
        except struct.error:
            continue


def append_directory(data: bytearray, directory: Directory, *, origin: int = 0, start: bytes = b"") -> int:
    """Append a directory, its values and its children to TIFF data, and return its offset.

    `data` lies at the even offset `origin`. A value that already lies at its own offset in the file's `start` stays.
    """
    table = Directory(directory.order, dict(directory.fields))
    for tag, child in directory.children.items():
        table.put(tag, LONG, append_directory(data, child, origin=origin, start=start))

    entries = bytearray(struct.pack(table.order + "H", len(table.fields)))
    for tag, (kind, value, offset) in sorted(table.fields.items()):
        entries += struct.pack(table.order + "HHI", tag, kind, len(value) // _SIZES[kind])
        if len(value) <= 4:
            entries += bytes(value).ljust(4, b"\0")
        else:
            in_place = offset >= HEADER_BYTES and start.startswith(value, offset)
            entries += struct.pack(table.order + "I", offset if in_place else origin + _append(data, value))
    return origin + _append(data, bytes(entries) + bytes(4))


def header(order: str, offset: int) -> bytes:
    """Return the start of TIFF data whose first directory lies at `offset`."""
    return (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, offset)


def finish(data: bytearray, directory: Directory) -> bytes:
    """Make `directory` the first and only one of `data`, whose first eight bytes become the header."""
    data[:HEADER_BYTES] = header(directory.order, append_directory(data, directory, start=bytes(data)))
    return bytes(data)


def _append(data: bytearray, value: bytes | memoryview) -> int:
    data += bytes(len(data) % 2)  # offsets must be even
    data += value
    return len(data) - len(value)
