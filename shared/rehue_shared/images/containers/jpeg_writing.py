"""Writing JPEG, with its auxiliary images and its video.

Put together here because no library joins bands that were encoded on several threads. libvips's Ultra HDR writer
needs the whole picture, rewrites the EXIF, and has no place for Apple's images or a video.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2

from rehue_shared.images.attachments.auxiliary import Auxiliary
from rehue_shared.images.attachments.gain import ULTRA_HDR, IsoGain
from rehue_shared.images.attachments.motion import Motion, directory_of
from rehue_shared.images.attachments.samsung import write_trailer
from rehue_shared.images.containers.jpeg_stream import (
    APP0,
    APP1,
    APP2,
    APP13,
    BASELINE,
    COMMENT,
    END,
    EXIF,
    ISO_GAIN,
    JFIF,
    MORE_XMP,
    MULTI_PICTURE,
    PHOTOSHOP,
    PROFILE,
    RESTART,
    RESTART_INTERVAL,
    START,
    XMP,
    read_picture,
    segment,
)
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.directories import header
from rehue_shared.images.metadata.exif import Resolution, write_exif
from rehue_shared.images.metadata.photoshop import write_resources
from rehue_shared.images.metadata.rdf import Tree, packet_of, split_packet
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.stored import BAND_ROWS, Encoding, Fidelity

QUALITY = 95  # shows no loss; files grow quickly above it

_MAX_BODY = 65_533
_PRIMARY_PICTURE = 0x030000


def write_band(pixels: Pixels, fidelity: Fidelity) -> bytes:
    """Encode uint8 gray or RGB as a JPEG of its own, without metadata."""
    sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420 if fidelity.subsampled else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
    options = [cv2.IMWRITE_JPEG_QUALITY, fidelity.quality or QUALITY, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.shape[2] == 3 else pixels
    return cv2.imencode(".jpg", ordered, options)[1].tobytes()


def join_bands(bands: Iterable[bytes], height: int, encoding: Encoding) -> bytes:
    """Join the results of `write_band` into one file, and append what goes with the picture."""
    picture = _joined(list(bands), height)
    auxiliaries = sorted(encoding.auxiliaries, key=lambda auxiliary: not auxiliary.gain)  # the gain map comes first
    images = [_write_auxiliary(auxiliary, encoding.fidelity) for auxiliary in auxiliaries]
    is_ultra_hdr = bool(auxiliaries) and isinstance(auxiliaries[0].gain, IsoGain)
    trailer, video_start = _trailer(encoding.motion)

    tags = encoding.tags
    if is_ultra_hdr or encoding.motion.video:
        pointers = _pointers(images, is_ultra_hdr, encoding.motion, video_start, len(trailer))
        tags = replace(tags, xmp=(Tree([*tags.xmp, *pointers]).serialize(),))
    has_apple_images = any(auxiliary.role for auxiliary in auxiliaries)
    head = START + _jfif(tags.resolution, b"AMPF" if has_apple_images else b"") + _metadata(tags, encoding.profile)
    if is_ultra_hdr:
        head += segment(APP2, ISO_GAIN + bytes(4))  # only the versions
    if images:
        head += _index(len(head), sum(map(len, picture)), images)
    return b"".join([head, *picture, *images, trailer])


def _joined(bands: Sequence[bytes], height: int) -> list[bytes | memoryview]:
    """Return the tables and the data of one picture.

    All bands share the standard tables, and a restart marker resets the decoder just as a new file does. So the
    picture is exactly that of one pass, though the bands were encoded on several threads.
    """
    first = read_picture(bands[0])
    parts: list[bytes | memoryview] = []
    for marker, body in first.segments:
        if marker == BASELINE:
            width, block = first.size[0], 8 * (body[7] >> 4)
            parts.append(segment(marker, body[:1] + height.to_bytes(2) + body[3:]))
            if len(bands) > 1:
                parts.append(segment(RESTART_INTERVAL, (-(-width // block) * (BAND_ROWS // block)).to_bytes(2)))
        elif marker != APP0:
            parts.append(segment(marker, body))
    start = first.scans[0][1]
    for index, band in enumerate(bands):
        parts += memoryview(band)[start:-2], bytes([0xFF, RESTART + index % 8]) if index + 1 < len(bands) else END
    return parts


def _write_auxiliary(auxiliary: Auxiliary, fidelity: Fidelity) -> bytes:
    pixels, tags, colors, iso = auxiliary.decode(), auxiliary.tags, auxiliary.alternate_colors, b""
    if isinstance(auxiliary.gain, IsoGain):
        tags = Tags(xmp=(Tree([*tags.xmp, auxiliary.gain.to_xmp()]).serialize(),))
        iso = segment(APP2, ISO_GAIN + auxiliary.gain.to_bytes())
    head = START + _jfif(None) + _metadata(tags, colors[4:] if colors.startswith(b"prof") else None) + iso
    return b"".join([head, *_joined([write_band(pixels, replace(fidelity, subsampled=False))], len(pixels))])


def _trailer(motion: Motion) -> tuple[bytes, int]:
    """Return what follows the pictures, and where the video starts in it."""
    records, video_start = write_trailer(motion.records, motion.video)
    return (records, video_start) if video_start else (motion.video + records, 0)


def _pointers(images: list[bytes], is_ultra_hdr: bool, motion: Motion, video_start: int, length: int) -> list[bytes]:
    """Return the XMP by which Android finds the gain map, and the video in a trailer of this length."""
    packets, items = [], [("Primary", "image/jpeg", 0, 0)]
    if is_ultra_hdr:
        packets.append(packet_of({"hdrgm": ULTRA_HDR}, {"hdrgm:Version": "1.0"}))
        items.append(("GainMap", "image/jpeg", len(images[0]), 0))
    if motion.video:
        unlisted = images[1:] if is_ultra_hdr else images
        items[-1] = (*items[-1][:3], sum(map(len, unlisted)) + video_start)
        items.append(("MotionPhoto", motion.media_type, length - video_start, 0))
        packets.append(motion.pointer(length - video_start, in_jpeg=True))
    return [*packets, directory_of(items)]


def _index(place: int, picture_bytes: int, images: Sequence[bytes]) -> bytes:
    """Return the multi-picture index of CIPA DC-007, for a file that has it at `place` and then the picture."""
    count, entries_start = 1 + len(images), 50
    fields = struct.pack(">HHHI4s", 3, 0xB000, 7, 4, b"0100") + struct.pack(">HHII", 0xB001, 4, 1, count)
    fields += struct.pack(">HHII4x", 0xB002, 7, 16 * count, entries_start)
    origin = place + 4 + len(MULTI_PICTURE)  # offsets count from the index's own header
    offset = entries_start + 16 * count + picture_bytes
    entries = struct.pack(">III4x", _PRIMARY_PICTURE, origin + offset, 0)
    for image in images:
        entries += struct.pack(">III4x", 0, len(image), offset)
        offset += len(image)
    return segment(APP2, MULTI_PICTURE + header(">", 8) + fields + entries)


def _metadata(tags: Tags, profile: bytes | None) -> bytes:
    segments = [segment(APP1, EXIF + b"\0" + write_exif(tags.exif))] if tags.exif else []
    for packet in tags.xmp:
        segments += _xmp_segments(packet)
    parts = _pieces(profile or b"", len(PROFILE) + 2)
    for number, (_, part) in enumerate(parts, 1):
        segments.append(segment(APP2, PROFILE + bytes([number, len(parts)]) + part))
    for _, part in _pieces(write_resources(tags.iptc, tags.resources), len(PHOTOSHOP)):
        segments.append(segment(APP13, PHOTOSHOP + part))
    for keyword, text in tags.texts:
        for _, part in _pieces(text if keyword.lower() == "comment" else keyword.encode() + b": " + text, 0):
            segments.append(segment(COMMENT, part))
    return b"".join(segments)


def _xmp_segments(packet: bytes) -> Iterator[bytes]:
    limit = _MAX_BODY - len(XMP)
    packet, extension, digest = split_packet(packet, limit) if len(packet) > limit else (packet, b"", b"")
    if len(packet) <= limit:
        yield segment(APP1, XMP + packet)
    for offset, part in _pieces(extension, len(MORE_XMP) + 40):
        yield segment(APP1, MORE_XMP + digest + struct.pack(">II", len(extension), offset) + part)


def _pieces(block: bytes, overhead: int) -> list[tuple[int, bytes]]:
    size = _MAX_BODY - overhead
    return [(offset, block[offset : offset + size]) for offset in range(0, len(block), size)]


def _jfif(resolution: Resolution | None, suffix: bytes = b"") -> bytes:
    across, down = (min(max(round(value), 1), 65535) for value in resolution or (1, 1))
    return segment(APP0, JFIF + struct.pack(">BBBHHBB", 1, 1, bool(resolution), across, down, 0, 0) + suffix)
