"""Entries as both stores keep them."""

import numpy as np

from rehue_server.retrieval.entry import Entry, describe
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_shared.errors import TooFewFeaturesError
from rehue_shared.images import Source

NO_ENTRY = Entry(np.empty(0, np.uint32), np.empty((0, 0), np.uint8), b"", b"")
"""Keeps a reference in the library, though no photo can match it."""


def pack_postings(entry: Entry) -> tuple[bytes, bytes]:
    """Return the words, as little-endian uint32, and their codes."""
    return entry.words.astype("<u4").tobytes(), entry.codes.tobytes()


def unpack_entry(words: bytes, codes: bytes, features: bytes, swatch: bytes) -> Entry:
    """Make an entry again, from what `pack_postings` returned and its two opaque parts."""
    ids = np.frombuffer(words, "<u4")
    return Entry(ids, np.frombuffer(codes, np.uint8).reshape(len(ids), -1 if len(ids) else 0), features, swatch)


def describe_leniently(source: Source, vocabulary: Vocabulary) -> Entry:
    """Describe a reference that the library has already accepted: if it proves too plain, it gets `NO_ENTRY`."""
    try:
        return describe(source, vocabulary)
    except TooFewFeaturesError:
        return NO_ENTRY
