"""Still GIF, which is read but never written.

Parsed here because libvips hands out neither its XMP nor its profile.
"""

import struct
from collections.abc import Iterator
from itertools import islice

import pyvips

from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.refusals import MAX_PARTS, animation_error, damaged
from rehue_shared.images.stored import Stored

_EXTENSION, _PICTURE = 0x21, 0x2C
_COMMENT, _XMP, _PROFILE = b"!\xfe", b"!\xff\x0bXMP DataXMP", b"!\xff\x0bICCRGBG1012"
_XMP_TRAILER = 258  # XMP is stored raw, and these bytes lead any reader of sub-blocks to its end


def read(data: bytes) -> Stored:
    """Make sure that there is one whole picture."""
    blocks: list[bytes] = []
    picture = b""
    for block in islice(_blocks(data), MAX_PARTS):
        if block[0] == _EXTENSION:
            blocks.append(block)
        elif picture:
            raise animation_error()
        else:
            picture = block
    if not picture:
        raise damaged()

    def bodies(prefix: bytes) -> list[bytes]:
        return [block[len(prefix) :] for block in blocks if block.startswith(prefix)]

    left, top, width, height = (_short(picture, place) for place in (1, 3, 5, 7))
    return Stored(
        max(_short(data, 6), left + width),  # the decoder grows the screen to hold the picture
        max(_short(data, 8), top + height),
        lambda: pyvips.Image.gifload_buffer(data, access="sequential", fail_on="warning"),
        profile=next(map(_joined, bodies(_PROFILE)), None),
        tags=Tags(
            xmp=tuple(body[:-_XMP_TRAILER] for body in bodies(_XMP)[:1]),
            texts=tuple(("Comment", _joined(body)) for body in bodies(_COMMENT)),
        ),
    )


def _blocks(data: bytes) -> Iterator[bytes]:
    """Yield each extension and picture, whole."""
    place = 13 + _palette_bytes(_byte(data, 10))
    while place < len(data) and data[place] in (_EXTENSION, _PICTURE):
        start = place
        place += 2 if data[place] == _EXTENSION else 11 + _palette_bytes(_byte(data, place + 9))
        while length := _byte(data, place):
            place += length + 1
        place += 1
        yield data[start:place]


def _joined(body: bytes) -> bytes:
    """Join sub-blocks, each of which starts with its length."""
    parts, place = [], 0
    while length := _byte(body, place):
        parts.append(body[place + 1 : place + 1 + length])
        place += 1 + length
    return b"".join(parts)


def _byte(data: bytes, place: int) -> int:
    return int(struct.unpack_from("B", data, place)[0])


def _short(data: bytes, place: int) -> int:
    return int.from_bytes(data[place : place + 2], "little")


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0
