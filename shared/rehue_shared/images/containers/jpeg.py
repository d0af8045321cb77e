"""Reading JPEG, with the pictures, videos and records that phones append to it.

Parsed here because libvips tells neither what follows the picture, nor extended XMP, nor the segments that it skips.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from rehue_shared.errors import ImageError
from rehue_shared.images.attachments.auxiliary import (
    DEPTH_MAP,
    GAIN_MAP,
    MAX_AUXILIARIES,
    Auxiliary,
    check_auxiliary,
    identify,
)
from rehue_shared.images.attachments.motion import read_motion
from rehue_shared.images.attachments.samsung import read_trailer
from rehue_shared.images.containers.jpeg_stream import (
    ADOBE,
    APP0,
    APP1,
    APP2,
    APP11,
    APP13,
    COMMENT,
    EXIF,
    ISO_GAIN,
    JFIF,
    MORE_XMP,
    MULTI_PICTURE,
    PHOTOSHOP,
    PROFILE,
    QUANTIZERS,
    START,
    XMP,
    Picture,
    read_picture,
)
from rehue_shared.images.containers.jpeg_writing import QUALITY
from rehue_shared.images.libvips import Pixels, to_array
from rehue_shared.images.metadata.directories import Tag
from rehue_shared.images.metadata.exif import orientation_of, read_exif, resolution_of
from rehue_shared.images.metadata.photoshop import read_resources
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.orientation import turn
from rehue_shared.images.stored import Fidelity, Stored

_STANDARD_TABLE_SUM = 3688  # of the luminance quantizers in Annex K, which are quality 50
_VIDEO = re.compile(rb"ftyp(?<=\0\0\0.ftyp)", re.DOTALL)
_GAIN_MAP = re.compile(rb"hdr-gain-map|hdrgainmap|HDRGainMap|urn:iso:std:iso:ts:21496")
_DEPTH_POINTER = re.compile(rb"google\.com/photos/dd/|Semantic=.Depth")
_DJI_THERMAL = 0xE3
_SEGMENTS = {  # by how they start: the name of what is lost with them, or none if they are read
    APP0: {JFIF: "", b"JFXX\0": "thumbnail", b"AMPF": ""},
    APP1: {EXIF: "", XMP: "", MORE_XMP: "", b"FLIR\0": "thermal data"},
    APP2: {PROFILE: "", MULTI_PICTURE: "", ISO_GAIN: ""},
    APP11: {b"JP": "content credentials"},
    APP13: {PHOTOSHOP: ""},
    ADOBE: {b"Adobe": ""},
    COMMENT: {b"": ""},
}


def read(data: bytes) -> Stored:
    """Parse the segments, and find what follows the picture."""
    records, records_start = read_trailer(data)
    picture = read_picture(data[:records_start])
    tags = _tags(picture)
    video = _VIDEO.search(data, picture.end if picture.is_closed else picture.scans[-1][1], records_start)
    video_start = video.start() - 4 if video else records_start
    auxiliaries, appended = _appended(picture, video_start, tags)

    frame = picture.frame[1]
    subsampled = frame[7:8] == b"\x22" and frame[10:11] == b"\x11"
    return Stored(
        *picture.size,
        picture.decode,
        decode_reduced=picture.decode,
        decode_padded=picture.decode_padded,
        orientation=orientation_of(tags.exif),
        profile=_profile(picture),
        fidelity=Fidelity(lossless=False, quality=_quality(picture), subsampled=subsampled),
        tags=tags,
        auxiliaries=auxiliaries,
        motion=read_motion(data[video_start:records_start], records, tags.xmp),
        extras=[*_skipped(picture, tags), *appended],
    )


def _tags(picture: Picture) -> Tags:
    exif = read_exif(next(iter(picture.bodies(APP1, EXIF)), None))
    xmp = picture.bodies(APP1, XMP)
    if more := sorted(picture.bodies(APP1, MORE_XMP)):  # each starts with a digest, a length and its offset
        xmp.append(b"".join(part[40:] for part in more))
    iptc, resources = read_resources(b"".join(picture.bodies(APP13, PHOTOSHOP)))
    texts = tuple(("Comment", body) for body in picture.bodies(COMMENT))

    resolution = resolution_of(exif)
    for body in picture.bodies(APP0, JFIF):
        per_inch = {b"\1": 1, b"\2": 2.54}.get(body[2:3], 0)
        density = int.from_bytes(body[3:5]) * per_inch, int.from_bytes(body[5:7]) * per_inch
        resolution = density if all(density) else resolution
    return Tags(exif, tuple(xmp), iptc, resolution, texts, resources)


def _profile(picture: Picture) -> bytes | None:
    parts = sorted(picture.bodies(APP2, PROFILE))  # each starts with its number and their count
    return b"".join(part[2:] for part in parts) or None


def _quality(picture: Picture) -> int | None:
    """Estimate the quality from the first quantizers. None if the usual one is as good."""
    table = next(iter(picture.bodies(QUANTIZERS, b"\0")), b"")[:64]
    quality = round(100 - 50 * sum(table) / _STANDARD_TABLE_SUM) if table else 0
    return (100 if max(table) == 1 else quality) if quality > QUALITY else None


def _skipped(picture: Picture, tags: Tags) -> Iterator[str]:
    """Name the segments that are not read."""
    if len(picture.bodies(APP1, EXIF)) > 1:
        yield "unreadable EXIF"
    is_infiray = any(body[4:9] == b"IJPEG" for body in picture.bodies(APP2))
    is_dji = tags.exif is not None and tags.exif.raw(Tag.MAKE).startswith(b"DJI")
    other = "thermal data" if is_infiray or (is_dji and picture.bodies(_DJI_THERMAL)) else "maker segments"
    for marker, body in picture.segments:
        names = (name for prefix, name in _SEGMENTS.get(marker, {}).items() if body.startswith(prefix))
        if marker >= APP0 and (name := next(names, other)):
            yield name


def _appended(photo: Picture, end: int, tags: Tags) -> tuple[list[Auxiliary], list[str]]:
    """Return the auxiliary images between the photo and `end`, and the names of all else that is there.

    They are found by their start markers: editors often leave the offsets in the multi-picture index wrong.
    """
    data, place = photo.data, photo.end
    has_depth = any(_DEPTH_POINTER.search(packet) for packet in tags.xmp)
    auxiliaries, names, gaps = [], [], []
    for _ in range(MAX_AUXILIARIES):
        if (start := data.find(START + b"\xff", place, end)) < 0:
            break
        try:
            picture = read_picture(data, start)
        except ImageError:
            break
        gaps.append(data[place:start])
        place = picture.end
        if auxiliary := _auxiliary(picture, photo, tags):
            auxiliaries.append(auxiliary)
        elif any(_GAIN_MAP.search(body) for _, body in picture.segments):
            names.append(GAIN_MAP)
        else:
            names.append(DEPTH_MAP if has_depth else "further pictures")
    if rest := b"".join([*gaps, data[place:end]]).strip(b"\0\xff"):
        names.append(GAIN_MAP if _GAIN_MAP.search(rest, 0, 2**17) else "data after the picture")
    return auxiliaries, names


def _auxiliary(picture: Picture, photo: Picture, photo_tags: Tags) -> Auxiliary | None:
    def decode() -> Pixels:
        check_auxiliary(picture.size, photo.size)
        try:
            pixels = to_array(picture.decode())
        except ImageError:
            pixels = to_array(picture.decode_padded())
        return turn(pixels[..., :3], orientation_of(photo_tags.exif))

    tags = _tags(picture)
    if not (found := identify(decode, tags, photo_tags, iso=b"".join(picture.bodies(APP2, ISO_GAIN)))):
        return None
    profile = _profile(picture)
    return replace(found, alternate_colors=b"prof" + profile if profile else b"", extras=list(_skipped(picture, tags)))
