"""A segment: the postings of some references, in order of word, and a directory of where each word's begin.

A posting is a row of bytes: the reference's id (uint32, little-endian), then the feature's code.
"""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from rehue_server.retrieval.entry import Entry
from rehue_shared.arrays import Bytes, Integers
from rehue_shared.errors import StorageError
from rehue_shared.records import record

ID_BYTES = 4
_SPAN_ROWS = 2**18  # read at a time when walking a whole segment: memory against calls
_FORMAT = b"rehueSG1"
_COUNTS = struct.Struct("<8sQQII")  # format, members, words, row bytes, the rows' CRC-32
_CHECKSUM = struct.Struct("<I")


class LostSegmentError(StorageError):
    """A segment is missing or damaged, or was merged away since the manifest was read."""

    def __init__(self, segment: str) -> None:
        super().__init__(f"Segment {segment} of the index cannot be read. Run: rehue-server check")
        self.segment = segment


def references_of(rows: Bytes) -> Integers:
    """View the reference ids of (n, row_bytes) postings."""
    return rows[:, :ID_BYTES].view("<u4")[:, 0]


@record
class SortedPostings:
    """(n,) ascending words, and their (n, row_bytes) postings."""

    words: Integers
    rows: Bytes

    @classmethod
    def sort(cls, words: Integers, rows: Bytes) -> Self:
        """Order postings by word."""
        order = np.argsort(words)
        return cls(words[order], rows.take(order, axis=0))

    @classmethod
    def of_entries(cls, entries: Mapping[int, Entry]) -> Self:
        """Invert entries, given by reference id."""
        counts = [len(entry.words) for entry in entries.values()]
        if not sum(counts):
            return cls(np.empty(0, "<u4"), np.empty((0, ID_BYTES), np.uint8))
        ids = np.repeat(np.array(list(entries), "<u4"), counts).view(np.uint8).reshape(-1, ID_BYTES)
        codes = np.concatenate([entry.codes for entry in entries.values() if len(entry.words)])
        return cls.sort(np.concatenate([entry.words for entry in entries.values()]), np.hstack([ids, codes]))


@record
class Directory:
    """The rows of `words[i]` are `starts[i]` up to `starts[i + 1]`. `members` are the references' ids, ascending."""

    members: Integers
    words: Integers
    starts: Integers
    row_bytes: int
    rows_checksum: int

    @classmethod
    def of(cls, members: Integers, parts: Iterable[SortedPostings], write: Callable[[Bytes], object]) -> Self:
        """Pass each part's rows to `write`, and return the directory of them all. No word may span two parts."""
        words, counts, row_bytes, checksum = [np.empty(0, "<u4")], [np.zeros(1, "<i8")], ID_BYTES, 0
        for part in (part for part in parts if len(part.words)):
            firsts = np.flatnonzero(np.r_[True, part.words[1:] != part.words[:-1]])
            words.append(part.words[firsts].astype("<u4"))
            counts.append(np.diff(firsts, append=len(part.words)))
            row_bytes, checksum = part.rows.shape[1], zlib.crc32(part.rows.data, checksum)
            write(part.rows)
        starts = np.cumsum(np.concatenate(counts), dtype="<i8")
        return cls(np.sort(members).astype("<u4"), np.concatenate(words), starts, row_bytes, checksum)

    def to_bytes(self) -> bytes:
        """Pack it with its sizes last, so that it can be read from the end of a file."""
        counts = _COUNTS.pack(_FORMAT, len(self.members), len(self.words), self.row_bytes, self.rows_checksum)
        body = b"".join([self.starts.tobytes(), self.words.tobytes(), self.members.tobytes(), counts])
        return body + _CHECKSUM.pack(zlib.crc32(body))

    @classmethod
    def ending(cls, data: memoryview, segment: str) -> Self:
        """View the directory that `data` ends with."""
        end = len(data) - _COUNTS.size - _CHECKSUM.size
        if end < 0:
            raise LostSegmentError(segment)
        magic, members, words, row_bytes, rows_checksum = _COUNTS.unpack_from(data, end)
        start = end - 8 * (words + 1) - 4 * (words + members)
        body, checksum = data[max(start, 0) : -_CHECKSUM.size], data[-_CHECKSUM.size :]
        if magic != _FORMAT or start < 0 or checksum != _CHECKSUM.pack(zlib.crc32(body)):
            raise LostSegmentError(segment)
        starts = np.frombuffer(body, "<i8", words + 1)
        ids = np.frombuffer(body, "<u4", words + members, starts.nbytes)
        return cls(ids[words:], ids[:words], starts, row_bytes, rows_checksum)

    @property
    def rows(self) -> int:
        """The number of postings."""
        return int(self.starts[-1])

    @property
    def size(self) -> int:
        """The length of `to_bytes()`."""
        return int(self.starts.nbytes + self.words.nbytes + self.members.nbytes + _COUNTS.size + _CHECKSUM.size)

    def members_among(self, ids: Integers) -> Integers:
        """Return those of the uint32 ids that are members."""
        return ids[np.searchsorted(self.members, ids, "right") > np.searchsorted(self.members, ids)]

    def before(self, words: Integers) -> Integers:
        """Count, for each word, the rows of lower words."""
        return self._before_each.take(words, mode="clip")

    @cached_property
    def _before_each(self) -> Integers:
        """A table by word: several times faster than searching `words`, and too large to store for small segments."""
        gaps = np.diff(self.words.astype(np.intp), prepend=-1)
        return np.repeat(self.starts.astype(np.min_scalar_type(self.rows)), np.append(gaps, 1))


@record
class Segment:
    """A directory, and the means to fetch rows by number from wherever they lie."""

    name: str
    directory: Directory
    fetch: Callable[[Integers], Bytes]
    """For queries, which may be served from a map or a cache."""
    read: Callable[[int, int], Bytes]
    """A range of rows, for walks, which should leave nothing resident."""

    @classmethod
    def of_entries(cls, entries: Mapping[int, Entry]) -> Self:
        """Invert a few entries into a segment that is stored nowhere."""
        postings = SortedPostings.of_entries(entries)
        directory, rows = Directory.of(np.array(list(entries)), [postings], write=lambda _: None), postings.rows
        return cls("tail", directory, lambda places: rows.take(places, axis=0), lambda start, stop: rows[start:stop])

    def walk(self, bounds: Integers) -> Iterator[SortedPostings]:
        """Yield the postings between each two bounds, which must span all words. Raise at the end if any is damaged."""
        directory, checksum = self.directory, 0
        places = np.searchsorted(directory.words, bounds)
        for first, last in pairwise(places):
            starts = directory.starts[first : last + 1]
            rows = self.read(int(starts[0]), int(starts[-1]))
            checksum = zlib.crc32(rows.ravel().data, checksum)
            yield SortedPostings(np.repeat(directory.words[first:last], np.diff(starts)), rows)
        if checksum != directory.rows_checksum:
            raise LostSegmentError(self.name)

    def verify(self) -> None:
        """Read every row, and raise `LostSegmentError` unless all are as written."""
        for _ in self.walk(word_bounds([self.directory])):
            pass


def lookup(segments: Sequence[Segment], words: Integers) -> tuple[Integers, list[Bytes]]:
    """Return the (segments, words) numbers of rows, and each segment's rows, one word's after another's.

    All segments are worked out together: on small ones, NumPy's time goes by the number of calls.
    """
    edges = np.array([words, words + 1], np.intp)
    starts, stops = np.array([segment.directory.before(edges) for segment in segments], np.intp).swapaxes(0, 1)
    counts = stops - starts
    numbers = (stops.ravel() - counts.cumsum()).repeat(counts.ravel())
    numbers += np.arange(len(numbers))
    spans = pairwise([0, *counts.sum(axis=1).cumsum().tolist()])
    return counts, [segment.fetch(numbers[start:stop]) for segment, (start, stop) in zip(segments, spans, strict=True)]


def word_bounds(directories: list[Directory]) -> Integers:
    """Cut the range of words into spans that each hold a bounded number of these segments' rows."""
    words = np.unique(np.concatenate([directory.words for directory in directories]))
    spans = np.sum([directory.before(words) for directory in directories], axis=0, dtype=np.intp) // _SPAN_ROWS
    return np.append(words[np.flatnonzero(np.diff(spans, prepend=-1))], np.uint32(2**32 - 1))
