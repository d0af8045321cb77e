"""Removing the location from an MP4 or QuickTime movie, in place, so that every offset in it stays right."""

import re

from rehue_shared.errors import ImageError
from rehue_shared.images.boxes import Box, bodies_by_name, read_boxes
from rehue_shared.images.metadata.location import holds_coordinates, names_location

# The boxes that playing needs, by their parent. All others are blanked: makers put locations in many of their own.
_NEEDED = {
    b"": {b"ftyp", b"moov", b"mdat", b"moof", b"mfra", b"sidx"},
    b"moov": {b"mvhd", b"iods", b"trak", b"mvex", b"meta", b"udta"},
    b"udta": {b"meta"},
    b"trak": {b"tkhd", b"tref", b"tapt", b"edts", b"mdia", b"meta"},
}
_PLAIN_TRACKS = (b"vide", b"soun", b"auxv", b"tmcd")
# Apple's timed metadata, which lists its keys, and Google's, which steadies a motion photo.
_KNOWN_SAMPLES = re.compile(rb"mebx|mett.*(motionphoto|microvideo)", re.DOTALL)
_KEY = re.compile(rb"[\w.-]{6,}")


def movie_without_location(movie: bytes) -> bytes | None:
    """Return a movie of the same length, or None if it cannot be read or has a track that may hold a location."""
    cleaned = bytearray(movie)
    try:
        is_movie = b"mdat" in bodies_by_name(memoryview(movie))
        return bytes(cleaned) if is_movie and _clean(memoryview(cleaned), b"") else None
    except ImageError:
        return None


def _clean(view: memoryview, parent: bytes) -> bool:
    end = 0
    for box in read_boxes(view):
        end = box.end
        if box.name not in _NEEDED[parent]:
            _blank(view, box)
        elif box.name == b"meta":
            _clean_keys(view, box)
        elif (box.name in _NEEDED and not _clean(box.body, box.name)) or (box.name == b"mdia" and not _is_plain(box)):
            return False
    view[end:] = bytes(len(view) - end)
    return True


def _blank(view: memoryview, box: Box) -> None:
    if any(box.body):
        box.body[:] = bytes(len(box.body))
        view[box.start + 4 : box.start + 8] = b"free"


def _clean_keys(view: memoryview, meta: Box) -> None:
    """Blank the values whose keys name a location. Others stay, such as the one that pairs a Live Photo."""
    inside = meta.body if any(meta.body[:4]) else meta.body[4:]  # MP4 has a version here, and QuickTime none
    parts = bodies_by_name(inside)
    if b"keys" not in parts or b"ilst" not in parts:
        _blank(view, meta)
        return
    keys = [bytes(key.body).decode("latin-1") for key in read_boxes(parts[b"keys"][8:])]
    harmless = {(number + 1).to_bytes(4) for number, key in enumerate(keys) if not names_location(key)}
    for value in read_boxes(parts[b"ilst"]):
        if value.name not in harmless or holds_coordinates(bytes(value.body)):
            _blank(parts[b"ilst"], value)
    for box in read_boxes(inside):
        if box.name not in (b"hdlr", b"keys", b"ilst"):
            _blank(inside, box)


def _is_plain(media: Box) -> bool:
    """Whether a track's samples are known to hold no location. Action cameras and drones record one in each frame."""
    if _inside(media.body, b"hdlr")[8:12] in _PLAIN_TRACKS:
        return True
    description = _inside(media.body, b"minf", b"stbl", b"stsd")
    keys = (key.decode() for key in _KEY.findall(description))
    return bool(_KNOWN_SAMPLES.match(description, 12)) and not any(map(names_location, keys))


def _inside(view: memoryview, *path: bytes) -> bytes:
    for name in path:
        view = bodies_by_name(view).get(name, memoryview(b""))
    return bytes(view)
