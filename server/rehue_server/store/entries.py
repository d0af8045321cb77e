"""Entries as both stores keep them."""

import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from rehue_server.retrieval.entry import Entry, make_entry
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_shared.errors import TooFewFeaturesError
from rehue_shared.images import Source

NO_ENTRY = Entry(np.empty(0, np.uint32), np.empty((0, 0), np.uint8), b"", b"")
"""Keeps a reference in the library, though no photo can match it."""


class PackedEntry(NamedTuple):
    """An entry as bytes: its words are little-endian uint32, and the checksum is the CRC-32 of the other parts."""

    checksum: bytes
    swatch: bytes
    features: bytes
    words: bytes
    codes: bytes


def pack_entry(entry: Entry) -> PackedEntry:
    """Turn an entry into bytes."""
    parts = entry.swatch, entry.features, entry.words.astype("<u4").tobytes(), entry.codes.tobytes()
    return PackedEntry(_checksum(parts), *parts)


def unpack_entries(packed: Mapping[int, PackedEntry]) -> dict[int, Entry]:
    """Make entries again, by reference id. A damaged one is left out like a missing one, for `check` to report."""
    return {id_: _unpack(parts) for id_, parts in packed.items() if parts.checksum == _checksum(parts[1:])}


def _unpack(packed: PackedEntry) -> Entry:
    words = np.frombuffer(packed.words, "<u4")
    codes = np.frombuffer(packed.codes, np.uint8).reshape(len(words), -1 if len(words) else 0)
    return Entry(words, codes, packed.features, packed.swatch)


def _checksum(parts: Iterable[bytes]) -> bytes:
    return zlib.crc32(b"".join(parts)).to_bytes(4, "little")


def make_entry_leniently(source: Source, vocabulary: Vocabulary) -> Entry:
    """Describe a reference that the library has already accepted: if it proves too plain, it gets `NO_ENTRY`."""
    try:
        return make_entry(source, vocabulary)
    except TooFewFeaturesError:
        return NO_ENTRY
