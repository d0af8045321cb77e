"""Maker notes: the field of EXIF that each maker lays out in a way of its own."""

import re
import struct

from rehue_shared.images.metadata.directories import Directory, Field, append_directory, read_fields

_APPLE, _APPLE_HEADER_BYTES = b"Apple iOS\0", 14
_VERSION, _LIVE_PHOTO_ID, _HDR_HEADROOM, _HDR_GAIN = 1, 17, 33, 48
# These count their offsets from their own start. Other directories count from the start of the EXIF block.
_MOVABLE = (_APPLE, b"Nikon\0\2", b"OLYMPUS\0", b"OM SYSTEM\0", b"FUJIFILM", b"PENTAX \0", b"HDRP")
_DIRECTORY = re.compile(
    rb"\0[^\0]..\0[\1-\r]\0|[^\0]\0..[\1-\r]\0", re.DOTALL
)  # a count, a tag and a type, in each order
_JPEG_START = re.compile(rb"\xff\xd8\xff[\xc0\xc4\xdb\xe0\xe1]")


def is_movable(note: Field) -> bool:
    """Whether a note stays readable at another offset, and in a block of the other byte order."""
    start = bytes(note.value[:32])
    return start.startswith(_MOVABLE) or not _DIRECTORY.search(start)


def without_preview(note: bytes) -> bytes:
    """Overwrite a picture inside a note, where nothing may move."""
    end = note.rfind(b"\xff\xd9") + 2
    found = _JPEG_START.search(note, 0, end)
    return note[: found.start()].ljust(end, b"\0") + note[end:] if found else note


def without_location(note: bytes) -> bytes:
    """Return what is known to hold no location: of Apple's, what a gain map and a Live Photo need; else nothing."""
    needed = (_VERSION, _LIVE_PHOTO_ID, _HDR_HEADROOM, _HDR_GAIN)
    apple = _apple_fields(note)
    apple.fields = {tag: found for tag, found in apple.fields.items() if tag in needed}
    if apple.fields.keys() <= {_VERSION}:
        return b""
    # The table must come right after the header, and so before the values that it points to.
    table_bytes = 2 + 12 * len(apple.fields) + 4
    data = bytearray(note[:_APPLE_HEADER_BYTES] + bytes(table_bytes))
    table = append_directory(data, apple)
    return bytes(data[:_APPLE_HEADER_BYTES] + data[table:] + data[_APPLE_HEADER_BYTES + table_bytes : table])


def apple_headroom(note: bytes) -> float | None:
    """Return how many times brighter than white a gain map goes, as in "Applying Apple HDR effect to your photos"."""
    apple = _apple_fields(note)
    if _HDR_HEADROOM not in apple.fields:
        return None
    headroom, gain = _fraction(apple, _HDR_HEADROOM), _fraction(apple, _HDR_GAIN)
    if headroom < 1:
        stops = 1.8 - 20 * gain if gain <= 0.01 else 1.601 - 0.101 * gain
    else:
        stops = 3 - 70 * gain if gain <= 0.01 else 2.303 - 0.303 * gain
    return float(2 ** max(stops, 0))


def _fraction(directory: Directory, tag: int) -> float:
    raw = directory.raw(tag)
    numerator, denominator = struct.unpack(directory.order + "ii", raw) if len(raw) == 8 else (0, 1)
    return float(max(numerator / (denominator or 1), 0))


def _apple_fields(note: bytes) -> Directory:
    try:
        order = "<" if note[12:14] == b"II" else ">"
        return read_fields(note, _APPLE_HEADER_BYTES, order) if note.startswith(_APPLE) else Directory()
    except struct.error:
        return Directory()
