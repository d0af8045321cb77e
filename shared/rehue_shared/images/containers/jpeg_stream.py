"""The segments and scans of one JPEG picture, and decoding it only if every row is there.

libjpeg fills in what is missing and only warns, and it warns of harmless slips in the same way. So it is handed a
tidied stream, and any warning stops it.
"""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyvips

from rehue_shared.errors import ImageError
from rehue_shared.images.libvips import fetch_bands
from rehue_shared.images.refusals import damaged

APP0, APP1, APP2, APP11, APP13, ADOBE, COMMENT = 0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xEE, 0xFE
BASELINE, QUANTIZERS, RESTART_INTERVAL, RESTART = 0xC0, 0xDB, 0xDD, 0xD0
START, END = b"\xff\xd8", b"\xff\xd9"
# How the segments of each kind start.
JFIF, EXIF, PROFILE, PHOTOSHOP = b"JFIF\0", b"Exif\0", b"ICC_PROFILE\0", b"Photoshop 3.0\0"
XMP, MORE_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
MULTI_PICTURE, ISO_GAIN = b"MPF\0", b"urn:iso:std:iso:ts:21496:-1\0"

_SCAN = 0xDA
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE, _ARITHMETIC = {0xC2, 0xCA}, {0xC9, 0xCA}
_READABLE = {0xC0, 0xC1, *_PROGRESSIVE, *_ARITHMETIC}
_MARKER = re.compile(rb"\xff([\xc0-\xcf\xd8-\xfe])")
_RESTART_MARKER = re.compile(rb"\xff([\xd0-\xd7])")
_MAX_SEGMENTS = 10_000  # real files have dozens, and every scan costs a pass over the picture
_MAX_SCANS = 100
_READ_AHEAD = 16  # more bytes than libjpeg reads past the last ones that it needs
_FILLERS = (bytes(32), bytes(range(251, 91, -5)))  # any two that decode differently


@dataclass
class Picture:
    """One picture of a file."""

    data: bytes
    segments: list[tuple[int, bytes]] = field(default_factory=list)
    """The marker and the body of each, but for the tables and headers of later scans."""
    scans: list[tuple[bytes, int, int]] = field(default_factory=list)
    """Of each: the segments that lead up to it, and where its data starts and ends."""
    end: int = 0
    is_closed: bool = False
    """Whether it has its end marker."""

    def bodies(self, marker: int, prefix: bytes = b"") -> list[bytes]:
        """Return the segments of one kind, without their prefix."""
        return [body[len(prefix) :] for found, body in self.segments if found == marker and body.startswith(prefix)]

    @cached_property
    def frame(self) -> tuple[int, bytes]:
        """The marker that tells the coding, and the body that tells the size and the components."""
        kind, body = next(((marker, body) for marker, body in self.segments if marker in _FRAMES), (0, b""))
        if len(body) < 9:
            raise damaged()
        if body[0] != 8 or kind not in _READABLE:
            raise ImageError(
                "This is a 12-bit, lossless or hierarchical JPEG, which rehue cannot read. Export it as TIFF."
            )
        return kind, body

    @property
    def size(self) -> tuple[int, int]:
        height, width = struct.unpack_from(">HH", self.frame[1], 1)
        return width, height

    def decode(self, shrink: int = 1) -> pyvips.Image:
        """Decode lazily, at 1/`shrink` of the size. Fetching fails at the decoder's first warning."""
        if not self.is_closed:
            return self.decode_padded(shrink)
        # libvips overlooks a warning in the last rows of a single scan, but it does notice running out of bytes.
        is_single = len(self.scans) == 1 and self.frame[0] not in _PROGRESSIVE | _ARITHMETIC
        return _load(self._stream(bytes(_READ_AHEAD) if is_single else END), shrink, "warning")

    def decode_padded(self, shrink: int = 1) -> pyvips.Image:
        """Decode a picture that has spare bytes before its markers, or no end marker. The first call is slow."""
        if not self._has_every_row:
            raise damaged()
        return _load(self._stream(END), shrink, "error")

    @cached_property
    def _has_every_row(self) -> bool:
        """Decode twice, with other bytes behind every run of data. Only if some is missing do the results differ."""
        for _, start, end in self.scans:
            numbers = _RESTART_MARKER.findall(self.data, start, end)
            if any(number[0] != RESTART + index % 8 for index, number in enumerate(numbers)):
                return False
        first, second = (fetch_bands(_load(self._stream(END, filler), 1, "error"), 64) for filler in _FILLERS)
        return all(np.array_equal(one, other) for (_, one), (_, other) in zip(first, second, strict=True))

    def _stream(self, ending: bytes, filler: bytes = b"") -> bytes:
        jfif = segment(APP0, JFIF + b"\1\1\0\0\1\0\1\0\0") if self.bodies(APP0, JFIF) else b""  # says YCbCr
        parts: list[bytes | memoryview] = [START, jfif]
        for header, start, end in self.scans:
            run = memoryview(self.data)[start:end]
            parts += [header, _with_filler(bytes(run), filler) if filler else run]
        return b"".join([*parts, ending])


def read_picture(data: bytes, start: int = 0) -> Picture:
    """Find the parts of the picture that begins at `start`. It ends at its end marker, or else after its last scan."""
    picture, place, header = Picture(data), start + len(START), b""
    missing: set[tuple[int, int]] | None = None  # the coefficients of each component that lack their last bit
    found = _MARKER.search(data, place)
    for _ in range(_MAX_SEGMENTS):
        if found and found[0] == END and picture.scans:
            picture.end, picture.is_closed = found.end(), True
            return picture
        if not found or found[0] == START or len(picture.scans) > _MAX_SCANS:
            break
        marker, place = found[1][0], found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        body = data[found.end() + 2 : place]
        found = _MARKER.search(data, place)
        if marker >= APP0 or not picture.scans:
            picture.segments.append((marker, body))
        if marker != _SCAN:
            header += segment(marker, body) if marker < APP0 or marker == ADOBE else b""
            continue

        kind, frame = picture.frame
        body = body if kind in _PROGRESSIVE else body[:-3] + b"\0\x3f\0"  # some cameras leave zeros there
        missing = _coefficients(frame[6::3], 0, 63) if missing is None else missing
        if len(body) >= 6 and not body[-1] & 15:
            missing -= _coefficients(body[1:-3:2], body[-3], body[-2])
        picture.end = found.start() if found else len(data)
        picture.scans.append((header + segment(_SCAN, body), place, picture.end))
        header = b""
        if not missing and not (found and _leads_to_end(data, found.start())):
            return _left_open(picture)
    raise damaged()


def _leads_to_end(data: bytes, place: int) -> bool:
    """Whether the end marker is here, or comes after nothing but metadata."""
    for _ in range(_MAX_SCANS):
        if data[place : place + 1] != b"\xff" or data[place + 1 : place + 2] < bytes([APP0]):
            break
        place += 2 + int.from_bytes(data[place + 2 : place + 4])
    return data.startswith(END, place)


def _left_open(picture: Picture) -> Picture:
    """Finish a picture without an end marker. Zeros decode as data, and a copy that broke off may end in many."""
    if picture.frame[0] in _ARITHMETIC:  # whose decoder never runs out of data
        raise damaged()
    header, start, end = picture.scans.pop()
    picture.scans.append((header, start, min(end, start + len(picture.data[start:end].rstrip(b"\0")) + _READ_AHEAD)))
    return picture


def _coefficients(components: Sequence[int], first: int, last: int) -> set[tuple[int, int]]:
    return {(component, index) for component in components[:4] for index in range(first, last + 1)}


def _with_filler(run: bytes, filler: bytes) -> bytes:
    """Put bytes before each restart marker and at the end, and offer one more interval of them."""
    filled, count = re.subn(rb"(?<!\xff)\xff+([\xd0-\xd7])", lambda marker: filler + b"\xff" + marker[1], run)
    return filled.rstrip(b"\xff") + filler + bytes([0xFF, RESTART + count % 8]) + filler


def _load(stream: bytes, shrink: int, fail_on: str) -> pyvips.Image:
    unlimited = fail_on == "error"  # or libvips gives up after a hundred warnings
    return pyvips.Image.jpegload_buffer(
        stream, shrink=shrink, access="sequential", fail_on=fail_on, unlimited=unlimited
    )


def segment(marker: int, body: bytes) -> bytes:
    """Return a segment with its marker and length."""
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
