"""Still GIF, which is read but never written."""

import pyvips

from rehue_shared.images.libvips import damaged
from rehue_shared.images.stored import Stored, animation_error

_EXTENSION, _PICTURE, _TRAILER = 0x21, 0x2C, 0x3B


def read(data: bytes) -> Stored:
    """Make sure that there is one whole picture."""
    width, height = _extent(data)
    return Stored(width, height, lambda: pyvips.Image.gifload_buffer(data, access="sequential", fail_on="warning"))


def _extent(data: bytes) -> tuple[int, int]:
    """Walk the blocks. Return the size of the screen, grown to hold the picture as the decoder grows it."""
    place, sizes = 13 + _palette_bytes(data[10]), []
    while place < len(data) and data[place] != _TRAILER:
        if data[place] == _PICTURE:
            left, top, width, height = (_short(data, place + offset) for offset in (1, 3, 5, 7))
            sizes.append((max(_short(data, 6), left + width), max(_short(data, 8), top + height)))
            place += 9 + _palette_bytes(data[place + 9])
        elif data[place] != _EXTENSION:
            break
        if len(sizes) > 1:
            raise animation_error()
        place += 2
        while data[place]:
            place += data[place] + 1
        place += 1
    if not sizes:
        raise damaged()
    return sizes[0]


def _short(data: bytes, place: int) -> int:
    return int.from_bytes(data[place : place + 2], "little")


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0
