"""Photoshop's image resources in JPEG, PNG and TIFF: IPTC's wrapper, the rights fields, and paths."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from rehue_shared.images.metadata.change import Change, Geometry
from rehue_shared.images.metadata.iptc import DATASET_START
from rehue_shared.images.metadata.location import holds_coordinates

COPYRIGHT_FLAG, RIGHTS_URL = 0x040A, 0x040B
PATHS = frozenset({0x0401, *range(0x07D0, 0x0BB7)})  # the work path, and the saved ones

_SIGNATURE = b"8BIM"
_IPTC = 0x0404
_STALE = {
    **dict.fromkeys((0x0409, 0x040C), "thumbnail"),
    **dict.fromkeys((0x0422, 0x0423, 0x0424), "Photoshop's copy of the metadata"),
    # These describe the old file: its channels and layers; its quality, its profile, and the digest of its IPTC.
    **dict.fromkeys((0x03EE, 0x03EF, 0x0415, 0x041D, 0x0435, 0x0400, 0x0402, 0x042D, 0x0430), ""),
    **dict.fromkeys((0x0406, 0x040F, 0x0425), ""),
}
_IN_PIXELS = dict.fromkeys((0x0408, 0x041A), "Photoshop's guides and slices") | {0x0BB8: ""}  # and a path's origin
_PLUG_INS = dict.fromkeys(range(0x0FA0, 0x1388), "plug-in data")

_RECORD = struct.Struct(">H6i")  # of a path: its kind, and for a knot three points, each with y before x
_KNOTS = (1, 2, 4, 5)
_ONE = 2**24  # the picture's width or height, in a path's fixed-point numbers


class Resource(NamedTuple):
    """One block."""

    number: int
    name: bytes
    data: bytes


def read_resources(block: bytes) -> tuple[bytes, tuple[Resource, ...]]:
    """Return the IPTC data among Photoshop's resources, and the others.

    Bare IPTC data comes back as it is: programs disagree on which of the two a PNG or a TIFF holds.
    """
    if block.startswith(DATASET_START):
        return block, ()
    found, place = {}, 0
    while block.startswith(_SIGNATURE, place) and place + 12 <= len(block):
        number, length = struct.unpack_from(">HB", block, place + 4)
        start = place + 10 + (length + 2) // 2 * 2  # past a name, padded to an even length, and a size
        size = int.from_bytes(block[start - 4 : start])
        found[number] = Resource(number, block[place + 7 : place + 7 + length], block[start : start + size])
        place = start + size + size % 2
    iptc = found.pop(_IPTC, None)
    return iptc.data if iptc else b"", tuple(found.values())


def write_resources(iptc: bytes, resources: Sequence[Resource]) -> bytes:
    """Return IPTC data and other resources as one block."""
    parts = []
    for number, name, data in [Resource(_IPTC, b"", iptc), *resources] if iptc else resources:
        parts += [_SIGNATURE, struct.pack(">HB", number, len(name)), name, bytes(1 - len(name) % 2)]
        parts += [len(data).to_bytes(4), data, bytes(len(data) % 2)]
    return b"".join(parts)


def carry_resources(resources: Sequence[Resource], change: Change) -> tuple[tuple[Resource, ...], list[str]]:
    """Return the resources of an output, and the names of what was left out."""
    moved = change.geometry if change.geometry and not change.geometry.is_identity else None
    unwanted = _STALE | (_IN_PIXELS if moved else {}) | ({} if change.keeps_location else _PLUG_INS)
    kept, dropped = [], []
    for resource in resources:
        if resource.number in unwanted:
            dropped.append(unwanted[resource.number])
        elif not change.keeps_location and holds_coordinates(resource.data):
            dropped.append("location")
        elif moved and resource.number in PATHS:
            kept.append(resource._replace(data=_follow_path(resource.data, moved)))
        else:
            kept.append(resource)
    return tuple(kept), list(filter(None, dropped))


def _follow_path(path: bytes, geometry: Geometry) -> bytes:
    followed = bytearray(path)
    for place in range(0, len(path) - _RECORD.size + 1, _RECORD.size):
        kind, *numbers = _RECORD.unpack_from(path, place)
        if kind in _KNOTS:
            points = [geometry.point(x / _ONE, y / _ONE) for y, x in zip(numbers[::2], numbers[1::2], strict=True)]
            values = (min(max(value, -16), 16) for x, y in points for value in (y, x))  # the format's range
            _RECORD.pack_into(followed, place, kind, *(round(value * _ONE) for value in values))
    return bytes(followed)
