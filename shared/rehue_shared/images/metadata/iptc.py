"""IPTC's Information Interchange Model, and the Photoshop resources that wrap it in JPEG, PNG and TIFF."""

import struct
from collections.abc import Iterator

_IPTC_RESOURCE = 0x0404
_DATASET = b"\x1c"  # starts each one
_LOST_RESOURCES = {
    **dict.fromkeys((0x0409, 0x040C), "thumbnail"),
    **dict.fromkeys((0x0422, 0x0424), "Photoshop's copy of the metadata"),
    0x0BB7: "clipping path",
}
# Of record 2: content location code and name; city, sublocation, province or state, country code and name.
_LOCATION = {(2, 26), (2, 27), (2, 90), (2, 92), (2, 95), (2, 100), (2, 101)}
_PREVIEW = {(2, 200), (2, 201), (2, 202)}


def unwrap_iptc(resources: bytes) -> tuple[bytes, list[str]]:
    """Return the IPTC data among Photoshop resources, and the names of those that people would miss.

    Bare IPTC data comes back as it is: programs disagree on which of the two a PNG or a TIFF holds.
    """
    if resources.startswith(_DATASET):
        return resources, []
    found, place = {}, 0
    while resources.startswith(b"8BIM", place) and place + 12 <= len(resources):
        size_place = place + 6 + (resources[place + 6] + 2) // 2 * 2  # past a name, padded to an even length
        size = int.from_bytes(resources[size_place : size_place + 4])
        found[int.from_bytes(resources[place + 4 : place + 6])] = resources[size_place + 4 : size_place + 4 + size]
        place = size_place + 4 + size + size % 2
    return found.get(_IPTC_RESOURCE, b""), [name for key, name in _LOST_RESOURCES.items() if key in found]


def wrap_iptc(iptc: bytes) -> bytes:
    """Return IPTC data as a Photoshop resource."""
    return b"8BIM" + struct.pack(">HHI", _IPTC_RESOURCE, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)


def carry_iptc(iptc: bytes, *, location: bool) -> tuple[bytes, list[str]]:
    """Return the IPTC data of an output, and the names of what was left out."""
    unwanted = dict.fromkeys(_PREVIEW, "thumbnail") | dict.fromkeys(() if location else _LOCATION, "location")
    datasets = list(_datasets(iptc))
    kept = b"".join(dataset for key, dataset in datasets if key not in unwanted)
    return kept, [unwanted[key] for key, _ in datasets if key in unwanted]


def _datasets(iptc: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    place = 0
    while place + 5 <= len(iptc) and iptc.startswith(_DATASET, place):
        record, number, size = struct.unpack_from(">BBH", iptc, place + 1)
        start = place + 5
        if size & 0x8000:  # the other bits count the bytes of a longer size
            start += size & 0x7FFF
            size = int.from_bytes(iptc[place + 5 : start])
        yield (record, number), iptc[place : start + size]
        place = start + size
