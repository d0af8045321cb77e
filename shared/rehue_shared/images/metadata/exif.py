"""EXIF. An output's block is built anew from the fields that are kept, so no byte of the others lingers in it."""

import re
import struct
from collections.abc import Callable

from rehue_shared.images.metadata.change import Change, Geometry
from rehue_shared.images.metadata.directories import (
    GEOTIFF_TAGS,
    HEADER_BYTES,
    LONG,
    RATIONAL,
    SHORT,
    Directory,
    Field,
    Tag,
    finish,
    read_directory,
)
from rehue_shared.images.metadata.location import holds_coordinates
from rehue_shared.images.metadata.maker_notes import is_movable, without_location, without_preview

MAX_EXIF_BYTES = 65_527  # what one JPEG segment holds, and so what EXIF readers expect in any format
UNREADABLE = Directory()
Resolution = tuple[float, float]
"""Pixels per inch, across and down."""

_OFFSETS = (Tag.STRIP_OFFSETS, Tag.STRIP_SIZES, Tag.SUBDIRECTORIES, Tag.THUMBNAIL_OFFSET, Tag.THUMBNAIL_SIZE)
_FOREIGN_BLOCKS = (Tag.XMP, Tag.IPTC, Tag.PHOTOSHOP, Tag.PROFILE, Tag.DNG_PRIVATE)  # would escape their own filters
_OVERHEAD = 160  # bytes of a block: the header, the pointers and a resolution
_UNCALIBRATED, _SRGB = 0xFFFF, 1
_INCH, _CENTIMETER = 2, 3


def read_exif(block: bytes | None) -> Directory | None:
    """Parse an EXIF block, with or without the prefix that its container gives it. A damaged one gives UNREADABLE."""
    if not block:
        return None
    header = re.search(rb"II\*\0|MM\0\*", block[:32])
    try:
        return read_directory(block[header.start() :]) if header else UNREADABLE
    except struct.error:
        return UNREADABLE


def orientation_of(exif: Directory | None) -> int:
    """Return the orientation, from 1 to 8."""
    orientation = exif.number(Tag.ORIENTATION) if exif else 1
    return orientation if 1 <= orientation <= 8 else 1


def resolution_of(exif: Directory | None) -> Resolution | None:
    """Return the resolution, if one is given in a real unit."""
    if not exif or not (per_inch := {_INCH: 1, _CENTIMETER: 2.54}.get(exif.number(Tag.RESOLUTION_UNIT, _INCH))):
        return None
    across, down = exif.numbers(Tag.X_RESOLUTION), exif.numbers(Tag.Y_RESOLUTION)
    if len(across) != 2 or len(down) != 2 or not all(across + down):
        return None
    return per_inch * across[0] / across[1], per_inch * down[0] / down[1]


def put_resolution(exif: Directory, resolution: Resolution) -> None:
    """Set the resolution, to a hundredth of a pixel per inch."""
    for tag, value in zip((Tag.X_RESOLUTION, Tag.Y_RESOLUTION), resolution, strict=True):
        exif.put(tag, RATIONAL, min(round(value * 100), 2**32 - 1), 100)
    exif.put(Tag.RESOLUTION_UNIT, SHORT, _INCH)


def says_adobe_rgb(exif: Directory | None) -> bool:
    """Whether a camera marked the picture as Adobe RGB, which cameras do without embedding a profile."""
    details = exif.children.get(Tag.EXIF) if exif else None
    interop = details.children.get(Tag.INTEROP) if details else None
    return bool(interop and interop.raw(Tag.INTEROP_INDEX).startswith(b"R03"))


def maker_note_of(exif: Directory | None) -> Field | None:
    """Return the maker notes."""
    details = exif.children.get(Tag.EXIF) if exif else None
    return details.fields.get(Tag.MAKER_NOTE) if details else None


def carry_exif(original: Directory | None, change: Change) -> tuple[Directory | None, list[str]]:
    """Return the EXIF of an output, and the names of what was left out."""
    if original is None or original is UNREADABLE:
        return None, ["unreadable EXIF"] if original else []
    exif, dropped = original.copy(), ["thumbnail"] if original.following else []
    details = exif.children.get(Tag.EXIF, Directory(exif.order))
    if exif.fields.keys() & _FOREIGN_BLOCKS:
        dropped.append("metadata inside the EXIF")
    for tag in (*_OFFSETS, *_FOREIGN_BLOCKS):
        exif.fields.pop(tag, None)
    if not change.keeps_location:
        dropped += _change_maker_note(details, without_location, "maker notes") + _remove_location(exif)
    dropped += _change_maker_note(details, without_preview, "thumbnail") + _fit(exif)

    if change.geometry:
        _follow_geometry(exif, details, change.geometry)
    if not change.keeps_profile and details.number(Tag.COLOR_SPACE) == _UNCALIBRATED:
        details.put(Tag.COLOR_SPACE, SHORT, _SRGB)
        details.children.pop(Tag.INTEROP, None)
    return exif, dropped


def _remove_location(exif: Directory) -> list[str]:
    found = bool(exif.children.pop(Tag.GPS, Directory()).fields.keys() - {0})  # 0: the version
    for directory in _directories(exif):
        for tag in list(directory.fields):
            if tag in GEOTIFF_TAGS or holds_coordinates(directory.raw(tag)):
                del directory.fields[tag]
                found = True
    return ["location"] if found else []


def _change_maker_note(details: Directory, change: Callable[[bytes], bytes], loss: str) -> list[str]:
    note = details.raw(Tag.MAKER_NOTE)
    if (changed := change(note)) == note:
        return []
    old = details.fields.pop(Tag.MAKER_NOTE)
    if changed:
        details.fields[Tag.MAKER_NOTE] = old._replace(value=changed)
    return [loss]


def _follow_geometry(exif: Directory, details: Directory, geometry: Geometry) -> None:
    width, height = geometry.size
    _replace(exif, {Tag.ORIENTATION: 1}, SHORT)
    _replace(exif, {Tag.WIDTH: width, Tag.HEIGHT: height}, LONG)
    _replace(details, {Tag.PIXEL_WIDTH: width, Tag.PIXEL_HEIGHT: height}, LONG)
    if geometry.is_identity:
        return
    for tag in (Tag.SUBJECT_AREA, Tag.SUBJECT_LOCATION):
        numbers = details.numbers(tag, 4)
        details.fields.pop(tag, None)
        if len(numbers) >= 2 and (area := _follow_subject(numbers, geometry)):
            details.put(tag, SHORT, *(min(max(round(value), 0), 65535) for value in area[: len(numbers)]))


def _follow_subject(numbers: tuple[int, ...], geometry: Geometry) -> tuple[float, ...]:
    """Follow a center in pixels, with nothing more, a diameter, or a width and a height."""
    (old_width, old_height), (width, height) = geometry.stored_size, geometry.size
    extent = numbers[2:] or (0,)
    x, y = numbers[0] / old_width, numbers[1] / old_height
    across, down = extent[0] / old_width / 2, extent[-1] / old_height / 2
    if not (found := geometry.rectangle(x - across, y - down, x + across, y + down)):
        return ()
    left, top, right, bottom = found
    return (left + right) / 2 * width, (top + bottom) / 2 * height, (right - left) * width, (bottom - top) * height


def _replace(directory: Directory, values: dict[Tag, int], kind: int) -> None:
    for tag in values.keys() & directory.fields.keys():
        directory.put(tag, kind, values[tag])


def _directories(exif: Directory) -> list[Directory]:
    return [exif, *(inner for child in exif.children.values() for inner in _directories(child))]


def _cost(found: Field) -> int:
    """An entry takes 12 bytes, and a value that does not fit in it follows at an even offset."""
    return 12 + (len(found.value) + 1 if len(found.value) > 4 else 0)


def _fit(exif: Directory) -> list[str]:
    """Remove the largest fields until the rest fit in a block, and then a maker note that cannot stay in place."""
    fields = [(directory, tag) for directory in _directories(exif) for tag in directory.fields]
    fields.sort(key=lambda pair: _cost(pair[0].fields[pair[1]]))
    room = MAX_EXIF_BYTES - _OVERHEAD - sum(_cost(directory.fields[tag]) for directory, tag in fields)
    dropped = []
    while room < 0:
        directory, tag = fields.pop()
        room += _cost(directory.fields.pop(tag))
        dropped.append("maker notes" if tag == Tag.MAKER_NOTE else "oversized EXIF fields")
    if (note := maker_note_of(exif)) and note.offset > room:
        dropped += move_maker_note(exif)
    return dropped


def move_maker_note(exif: Directory) -> list[str]:
    """Let a maker note go anywhere in its block. One that this would break is removed, and named."""
    if not (note := maker_note_of(exif)):
        return []
    fields = exif.children[Tag.EXIF].fields
    if is_movable(note):
        fields[Tag.MAKER_NOTE] = note._replace(offset=0)
        return []
    del fields[Tag.MAKER_NOTE]
    return ["maker notes"]


def block_start(exif: Directory | None) -> bytearray:
    """Return room for TIFF's header, and then the maker note at its old offset: many are readable only there."""
    note = maker_note_of(exif)
    return bytearray(note.offset) + note.value if note and note.offset >= HEADER_BYTES else bytearray(HEADER_BYTES)


def write_exif(exif: Directory) -> bytes:
    """Return the block, without any prefix."""
    return finish(block_start(exif), exif)
