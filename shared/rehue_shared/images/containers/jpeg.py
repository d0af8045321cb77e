"""JPEG, with the MPO, Ultra HDR and motion photos that append more to it."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence

import cv2
import pyvips

from rehue_shared.errors import ImageError
from rehue_shared.images.libvips import Pixels, damaged
from rehue_shared.images.metadata.exif import Resolution, orientation_of, read_exif, resolution_of, write_exif
from rehue_shared.images.metadata.iptc import unwrap_iptc, wrap_iptc
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.metadata.xmp import split_xmp
from rehue_shared.images.stored import BAND_ROWS, Encoding, Fidelity, Stored

QUALITY = 95  # shows no loss; files grow quickly above it

_APP0, _APP1, _APP2, _APP11, _APP13, _ADOBE, _COMMENT = 0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xEE, 0xFE
_BASELINE, _QUANTIZERS, _RESTART_INTERVAL, _SCAN, _RESTART, _END = 0xC0, 0xDB, 0xDD, 0xDA, 0xD0, 0xD9
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_HUFFMAN_SEQUENTIAL = {0xC0, 0xC1}
_SEQUENTIAL, _PROGRESSIVE = {*_HUFFMAN_SEQUENTIAL, 0xC9}, {0xC2, 0xCA}
_MARKER = re.compile(rb"\xff([\xc0-\xcf\xd9-\xfe])")
_MAX_SEGMENTS = 10_000  # real files have dozens, and every scan costs a pass over the picture
_MAX_SCANS = 100
_MAX_BODY = 65_533
_READ_AHEAD = 16  # more bytes than libjpeg reads past the last ones that it needs

_JFIF, _EXIF, _PROFILE, _PHOTOSHOP = b"JFIF\0", b"Exif\0", b"ICC_PROFILE\0", b"Photoshop 3.0\0"
_XMP, _MORE_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_GAIN_MAP = re.compile(rb"hdr-gain-map|hdrgainmap|HDRGainMap|urn:iso:std:iso:ts:21496")
_STANDARD_TABLE_SUM = 3688  # of the luminance quantizers in Annex K, which are quality 50

_Segments = Sequence[tuple[int, bytes]]


def read(data: bytes) -> Stored:
    """Parse the segments, and make sure that the picture has its end."""
    segments, scans, end = _split(data)
    kind, frame = next(((marker, body) for marker, body in segments if marker in _FRAMES), (0, b""))
    bits, height, width = struct.unpack_from(">BHH", frame)
    if bits != 8 or kind not in _SEQUENTIAL | _PROGRESSIVE:
        raise ImageError("This is a 12-bit, lossless or hierarchical JPEG, which rehue cannot read. Export it as TIFF.")

    # libvips overlooks a warning in the last rows of a single scan, but it does notice running out of bytes.
    pixel_data = memoryview(data)[scans[0] : end - 2]
    ending = bytes(_READ_AHEAD) if len(scans) == 1 and kind in _HUFFMAN_SEQUENTIAL else bytes([0xFF, _END])

    def decode(shrink: int = 1) -> pyvips.Image:
        # libjpeg fills in what is missing and only warns, so any warning must stop it.
        stream = b"".join([_tidy_header(segments, sequential=kind in _SEQUENTIAL), pixel_data, ending])
        return pyvips.Image.jpegload_buffer(stream, shrink=shrink, access="sequential", fail_on="warning")

    tags, extras = _tags(segments)
    parts = sorted(_bodies(segments, _APP2, _PROFILE))  # each starts with its number and their count
    subsampled = frame[7:8] == b"\x22" and frame[10:11] == b"\x11"
    return Stored(
        width,
        height,
        decode,
        decode_reduced=decode,
        orientation=orientation_of(tags.exif),
        profile=b"".join(part[2:] for part in parts) or None,
        fidelity=Fidelity(lossless=False, quality=_quality(segments), subsampled=subsampled),
        tags=tags,
        extras=extras + _appended(data, end, segments),
    )


def _split(data: bytes) -> tuple[_Segments, list[int], int]:
    """Return the segments up to the first scan's header, where each scan's data starts, and where the picture ends."""
    segments: list[tuple[int, bytes]] = []
    scans: list[int] = []
    place = 2
    for _ in range(_MAX_SEGMENTS):
        if not (found := _MARKER.search(data, place)) or len(scans) > _MAX_SCANS:
            break
        marker, start = found[1][0], found.end()
        if marker == _END and scans:
            return segments, scans, start
        place = start + int.from_bytes(data[start : start + 2])
        if not scans:
            segments.append((marker, data[start + 2 : place]))
        if marker == _SCAN:
            scans.append(place)
    raise damaged()


def _tidy_header(segments: _Segments, *, sequential: bool) -> bytes:
    """Rebuild what the decoder needs, without the harmless slips of some cameras that it would warn about."""
    *tables, (_, scan) = [(marker, body) for marker, body in segments if marker < _APP0 or marker == _ADOBE]
    jfif = _jfif(None) if _bodies(segments, _APP0, _JFIF) else b""  # says that three channels are YCbCr
    scan = scan[:-3] + b"\0\x3f\0" if sequential else scan
    return b"\xff\xd8" + jfif + b"".join(_segment(*table) for table in tables) + _segment(_SCAN, scan)


def _bodies(segments: _Segments, marker: int, prefix: bytes = b"") -> list[bytes]:
    return [body[len(prefix) :] for found, body in segments if found == marker and body.startswith(prefix)]


def _tags(segments: _Segments) -> tuple[Tags, list[str]]:
    blocks = _bodies(segments, _APP1, _EXIF)
    exif = read_exif(blocks[0]) if blocks else None
    xmp = _bodies(segments, _APP1, _XMP)
    if more := sorted(_bodies(segments, _APP1, _MORE_XMP)):  # each starts with a digest, a length and its offset
        xmp.append(b"".join(part[40:] for part in more))
    iptc, extras = unwrap_iptc(b"".join(_bodies(segments, _APP13, _PHOTOSHOP)))
    extras += ["unreadable EXIF"] * (len(blocks) > 1)
    texts = tuple(("Comment", body) for body in _bodies(segments, _COMMENT))

    resolution = resolution_of(exif)
    for body in _bodies(segments, _APP0, _JFIF):
        per_inch = {b"\1": 1, b"\2": 2.54}.get(body[2:3], 0)
        density = int.from_bytes(body[3:5]) * per_inch, int.from_bytes(body[5:7]) * per_inch
        resolution = density if all(density) else resolution
    return Tags(exif, tuple(xmp), iptc, resolution, texts), extras


def _quality(segments: _Segments) -> int | None:
    """Estimate the quality from the first quantizers. None if the usual one is as good."""
    table = next(iter(_bodies(segments, _QUANTIZERS, b"\0")), b"")[:64]
    quality = round(100 - 50 * sum(table) / _STANDARD_TABLE_SUM) if table else 0
    return (100 if max(table) == 1 else quality) if quality > QUALITY else None


def _appended(data: bytes, end: int, segments: _Segments) -> list[str]:
    """Name what follows the picture, and what makers put in segments of their own."""
    trailer = data[end:]
    names = ["gain map"] * bool(_GAIN_MAP.search(trailer, 0, 2**17))
    names += ["depth map"] * any(sign in trailer for sign in (b"depthData", b"DepthMap", b"portraiteffectsmatte"))
    names += ["motion video"] * any(b"ftyp" + brand in trailer for brand in (b"mp4", b"iso", b"qt"))
    if not names and trailer.strip(b"\0\xff"):
        names.append("further pictures (MPO)" if _bodies(segments, _APP2, b"MPF\0") else "data after the picture")
    names += ["content credentials"] * bool(_bodies(segments, _APP11, b"JP"))
    return names + ["maker segments"] * any(_APP2 < marker < _APP13 and marker != _APP11 for marker, _ in segments)


def write_band(pixels: Pixels, fidelity: Fidelity) -> bytes:
    """Encode BAND_ROWS rows of uint8 gray or RGB, or the last few, as a JPEG of their own."""
    sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420 if fidelity.subsampled else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
    options = [cv2.IMWRITE_JPEG_QUALITY, fidelity.quality or QUALITY, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.shape[2] == 3 else pixels
    return cv2.imencode(".jpg", ordered, options)[1].tobytes()


def join_bands(encoded: Iterable[bytes], height: int, encoding: Encoding) -> bytes:
    """Join the results of `write_band` into one file.

    All bands share the standard tables, and a restart marker resets the decoder just as a new file does. So the
    picture is exactly that of one pass, though the bands were encoded on several threads.
    """
    bands = list(encoded)
    segments, (start,), _ = _split(bands[0])
    parts: list[bytes | memoryview] = [b"\xff\xd8", *_metadata(encoding)]
    for marker, body in segments:
        if marker == _BASELINE:
            width, block = int.from_bytes(body[3:5]), 8 * (body[7] >> 4)
            parts.append(_segment(marker, body[:1] + height.to_bytes(2) + body[3:]))
            if len(bands) > 1:
                parts.append(_segment(_RESTART_INTERVAL, (-(-width // block) * (BAND_ROWS // block)).to_bytes(2)))
        elif marker != _APP0:
            parts.append(_segment(marker, body))
    for index, band in enumerate(bands):
        parts += memoryview(band)[start:-2], bytes([0xFF, _RESTART + index % 8 if index + 1 < len(bands) else _END])
    return b"".join(parts)


def _metadata(encoding: Encoding) -> Iterator[bytes]:
    tags = encoding.tags
    yield _jfif(tags.resolution)
    if tags.exif:
        yield _segment(_APP1, _EXIF + b"\0" + write_exif(tags.exif))
    for packet in tags.xmp:
        yield from _xmp_segments(packet)
    parts = _pieces(encoding.profile or b"", len(_PROFILE) + 2)
    for number, (_, part) in enumerate(parts, 1):
        yield _segment(_APP2, _PROFILE + bytes([number, len(parts)]) + part)
    for _, part in _pieces(wrap_iptc(tags.iptc) if tags.iptc else b"", len(_PHOTOSHOP)):
        yield _segment(_APP13, _PHOTOSHOP + part)
    for keyword, text in tags.texts:
        for _, part in _pieces(text if keyword.lower() == "comment" else keyword.encode() + b": " + text, 0):
            yield _segment(_COMMENT, part)


def _xmp_segments(packet: bytes) -> Iterator[bytes]:
    limit = _MAX_BODY - len(_XMP)
    packet, extension, digest = split_xmp(packet, limit) if len(packet) > limit else (packet, b"", b"")
    if len(packet) <= limit:
        yield _segment(_APP1, _XMP + packet)
    for offset, part in _pieces(extension, len(_MORE_XMP) + 40):
        yield _segment(_APP1, _MORE_XMP + digest + struct.pack(">II", len(extension), offset) + part)


def _pieces(block: bytes, overhead: int) -> list[tuple[int, bytes]]:
    size = _MAX_BODY - overhead
    return [(offset, block[offset : offset + size]) for offset in range(0, len(block), size)]


def _jfif(resolution: Resolution | None) -> bytes:
    across, down = (min(max(round(value), 1), 65535) for value in resolution or (1, 1))
    return _segment(_APP0, _JFIF + struct.pack(">BBBHHBB", 1, 1, bool(resolution), across, down, 0, 0))


def _segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
