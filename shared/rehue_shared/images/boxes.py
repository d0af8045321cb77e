"""The boxes of the ISO base media file format, which HEIC, AVIF, MP4 and QuickTime share."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from rehue_shared.images.refusals import MAX_PARTS, damaged

BOX_HEADER_BYTES = 8
_VITAL = (b"meta", b"mdat", b"moov")


class Box(NamedTuple):
    """A box, and where its header starts and its body ends in the data that it was read from."""

    name: bytes
    body: memoryview
    start: int
    end: int


def read_boxes(view: memoryview) -> Iterator[Box]:
    """Yield the boxes up to the first thing that is none, since some phones append other data."""
    place = 0
    for _ in range(MAX_PARTS):
        if place + BOX_HEADER_BYTES > len(view):
            return
        size, name = struct.unpack_from(">I4s", view, place)
        start = place + (16 if size == 1 else BOX_HEADER_BYTES)
        end = place + (int.from_bytes(view[place + 8 : start]) if size == 1 else size or len(view) - place)
        if not start <= end <= len(view):
            if name in _VITAL:
                raise damaged()
            return
        yield Box(name, view[start:end], place, end)
        place = end


def bodies_by_name(view: memoryview) -> dict[bytes, memoryview]:
    """Return the body of the last box of each name."""
    return {box.name: box.body for box in read_boxes(view)}


def write_box(name: bytes, *parts: bytes | memoryview) -> bytes:
    """Return a box whose body is these parts."""
    return b"".join([(BOX_HEADER_BYTES + sum(map(len, parts))).to_bytes(4), name, *parts])
