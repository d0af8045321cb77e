"""EXIF. An output's block is built anew from the fields that are kept, so no byte of the others lingers in it."""

import re
import struct

from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.directories import (
    LONG,
    RATIONAL,
    SHORT,
    Directory,
    Tag,
    finish,
    read_directory,
)

MAX_EXIF_BYTES = 65_527  # what one JPEG segment holds, and so what EXIF readers expect in any format
UNREADABLE = Directory()
Resolution = tuple[float, float]
"""Pixels per inch, across and down."""

_OFFSETS = (Tag.STRIP_OFFSETS, Tag.STRIP_SIZES, Tag.SUBDIRECTORIES, Tag.THUMBNAIL_OFFSET, Tag.THUMBNAIL_SIZE)
_FOREIGN_BLOCKS = (Tag.XMP, Tag.IPTC, Tag.PHOTOSHOP, Tag.PROFILE, Tag.DNG_PRIVATE)  # would escape their own filters
_JPEG_START = re.compile(rb"\xff\xd8\xff[\xc0\xc4\xdb\xe0]")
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


def carry_exif(original: Directory | None, change: Change) -> tuple[Directory | None, list[str]]:
    """Return the EXIF of an output, and the names of what was left out."""
    if original is None or original is UNREADABLE:
        return None, ["unreadable EXIF"] * (original is UNREADABLE)
    exif, dropped = original.copy(), ["thumbnail"] * bool(original.following)
    details = exif.children.get(Tag.EXIF, Directory(exif.order))
    dropped += ["metadata inside the EXIF"] * any(tag in exif.fields for tag in _FOREIGN_BLOCKS)
    for tag in (*_OFFSETS, *_FOREIGN_BLOCKS):
        exif.fields.pop(tag, None)
    if not change.keeps_location:
        dropped += ["location"] * bool(exif.children.pop(Tag.GPS, Directory()).fields.keys() - {0})  # 0: the version
        # Several makers keep coordinates or place names in their notes, each in a layout of their own.
        dropped += ["maker notes"] * bool(details.fields.pop(Tag.MAKER_NOTE, None))
    dropped += _fit(exif) + _blank_preview(details)

    width, height = change.size
    _replace(exif, {Tag.ORIENTATION: 1}, SHORT)
    _replace(exif, {Tag.WIDTH: width, Tag.HEIGHT: height}, LONG)
    _replace(details, {Tag.PIXEL_WIDTH: width, Tag.PIXEL_HEIGHT: height}, LONG)
    if not change.keeps_profile and details.number(Tag.COLOR_SPACE) == _UNCALIBRATED:
        details.put(Tag.COLOR_SPACE, SHORT, _SRGB)
        details.children.pop(Tag.INTEROP, None)
    return exif, dropped


def _replace(directory: Directory, values: dict[Tag, int], kind: int) -> None:
    for tag in values.keys() & directory.fields.keys():
        directory.put(tag, kind, values[tag])


def _blank_preview(details: Directory) -> list[str]:
    """Overwrite a picture inside the maker notes, where nothing may move."""
    note = details.raw(Tag.MAKER_NOTE)
    end = note.rfind(b"\xff\xd9") + 2
    if not (found := _JPEG_START.search(note, 0, end)):
        return []
    blanked = note[: found.start()].ljust(end, b"\0") + note[end:]
    details.fields[Tag.MAKER_NOTE] = details.fields[Tag.MAKER_NOTE]._replace(value=blanked)
    return ["thumbnail"]


def _fit(exif: Directory) -> list[str]:
    """Remove the largest fields until the rest fit in a block."""
    directories = [exif]
    for directory in directories:
        directories += directory.children.values()
    # An entry takes 12 bytes, and a value that does not fit in it follows at an even offset.
    costs = [
        (12 + (len(found.value) + 1) * (len(found.value) > 4), index, tag)
        for index, directory in enumerate(directories)
        for tag, found in directory.fields.items()
    ]
    costs.sort()
    excess = sum(cost for cost, _, _ in costs) + 160 - MAX_EXIF_BYTES  # 160: the header, pointers and a resolution
    dropped = []
    while excess > 0:
        cost, index, tag = costs.pop()
        del directories[index].fields[tag]
        excess -= cost
        dropped.append("maker notes" if tag == Tag.MAKER_NOTE else "oversized EXIF fields")
    return dropped


def write_exif(exif: Directory) -> bytes:
    """Return the block, without any prefix."""
    note = exif.children.get(Tag.EXIF, Directory()).fields.get(Tag.MAKER_NOTE)
    if note and 8 <= note.offset < MAX_EXIF_BYTES:
        # Many maker notes hold offsets from the start of the block, so they are readable only in their old place.
        block = finish(bytearray(note.offset) + note.value, exif)
        if len(block) <= MAX_EXIF_BYTES:
            return block
    return finish(bytearray(8), exif)
