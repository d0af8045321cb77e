"""IPTC's Information Interchange Model."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from rehue_shared.images.metadata.location import holds_coordinates

DATASET_START = b"\x1c"
# Of record 2: content location code and name; city, sublocation, province or state, country code and name.
_LOCATION = {(2, 26), (2, 27), (2, 90), (2, 92), (2, 95), (2, 100), (2, 101)}
_PREVIEW = {(2, 200), (2, 201), (2, 202)}


class Dataset(NamedTuple):
    """One field."""

    key: tuple[int, int]
    """Its record and its number."""
    header: bytes
    value: bytes


def carry_iptc(iptc: bytes, *, location: bool) -> tuple[bytes, list[str]]:
    """Return the IPTC data of an output, and the names of what was left out."""
    kept, dropped = [], []
    for key, header, value in read_datasets(iptc):
        if key in _PREVIEW:
            dropped.append("thumbnail")
        elif not location and (key in _LOCATION or holds_coordinates(value)):
            dropped.append("location")
        else:
            kept += [header, value]
    return b"".join(kept), dropped


def read_datasets(iptc: bytes) -> Iterator[Dataset]:
    """Yield the fields in their order."""
    place = 0
    while place + 5 <= len(iptc) and iptc.startswith(DATASET_START, place):
        record, number, size = struct.unpack_from(">BBH", iptc, place + 1)
        start = place + 5
        if size & 0x8000:  # the other bits count the bytes of a longer size
            start += size & 0x7FFF
            size = int.from_bytes(iptc[place + 5 : start])
        yield Dataset((record, number), iptc[place:start], iptc[start : start + size])
        place = start + size
