"""One generation of the index, as a request reads it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from rehue_server.retrieval.originals import Originals
from rehue_server.retrieval.postings import Candidate, Postings
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_server.store.contract import References
from rehue_server.store.index.manifest import Build
from rehue_server.store.index.segment import ID_BYTES, LostSegmentError, Segment, lookup, references_of
from rehue_shared.arrays import Integers
from rehue_shared.limits import MAX_PAGE

_FOLDERS = 16  # whose members a snapshot remembers


@dataclass(frozen=True)
class EmptyIndex:
    """The index of a library to which nothing was ever added."""

    vocabulary: Vocabulary
    size: int = 0
    originals: Originals = field(default_factory=lambda: Originals(lambda _: {}))

    def postings(self, words: Integers) -> Postings:
        """Find nothing."""
        return _no_postings(words, self.vocabulary)

    def candidates(self, references: Sequence[int]) -> list[Candidate]:
        """Find nothing."""
        return []

    def named(self, name: str) -> Candidate | None:
        """Find nothing."""
        return None

    def members(self, folder: str) -> Integers:
        """Find nothing."""
        return np.empty(0, int)


class Snapshot:
    """Implements `retrieval.postings.Index` over open segments, the tail's among them."""

    def __init__(
        self,
        build: Build,
        vocabulary: Vocabulary,
        segments: Sequence[Segment],
        *,
        references: References,
        originals: Originals,
        fetch: Callable[[Sequence[int]], list[Candidate]],
        recover: Callable[[LostSegmentError], "Snapshot"],
    ) -> None:
        self.vocabulary, self.originals, self._references = vocabulary, originals, references
        self._members = lru_cache(_FOLDERS)(partial(_ids_under, references))
        tombstones = np.array(build.dead, np.uint32)
        directories = [segment.directory for segment in segments]
        self._dead = np.concatenate([tombstones[:0], *(each.members_among(tombstones) for each in directories)])
        self.size = sum(len(each.members) for each in directories) - len(self._dead)
        self._segments = [segment for segment in segments if segment.directory.rows]
        self._last_id = max((segment.directory.members[-1] for segment in self._segments), default=0)
        self._fetch, self._recover = fetch, recover

    def postings(self, words: Integers) -> Postings:
        """Look up a flat array of words, which may repeat."""
        try:
            return self._postings(words)
        except LostSegmentError as error:
            return self._recover(error)._postings(words)

    def candidates(self, references: Sequence[int]) -> list[Candidate]:
        """Fetch references by id, in the order asked, leaving out those that were removed meanwhile."""
        return self._fetch([int(reference) for reference in references])

    def named(self, name: str) -> Candidate | None:
        """Fetch a reference by name."""
        record = self._references.find(name)
        return next(iter(self.candidates([record.id])), None) if record else None

    def members(self, folder: str) -> Integers:
        """Return the ids of the references in a folder and its subfolders."""
        return self._members(f"{folder}/")

    def _postings(self, words: Integers) -> Postings:
        if not self._segments:
            return _no_postings(words, self.vocabulary)
        counts, parts = lookup(self._segments, words)
        rows = np.concatenate(parts)
        ids = references_of(rows).copy()
        if ids.max(initial=0) > self._last_id:  # a damaged id would size the votes' array
            highest = [references_of(part).max(initial=0) for part in parts]
            raise LostSegmentError(self._segments[np.argmax(highest)].name)
        asked = (np.arange(counts.size) % len(words)).repeat(counts.ravel())
        found = Postings(asked, ids, rows[:, ID_BYTES:], counts.sum(axis=0))
        return found.only(np.isin(ids, self._dead, invert=True)) if len(self._dead) else found


def _no_postings(words: Integers, vocabulary: Vocabulary) -> Postings:
    codes = np.empty((0, vocabulary.code_bytes), np.uint8)
    return Postings(np.empty(0, int), np.empty(0, np.uint32), codes, np.zeros(len(words), int))


def _ids_under(references: References, prefix: str) -> Integers:
    """Names are listed by code point, so those with one prefix follow each other."""
    ids: list[int] = []
    after = prefix
    while True:
        page = references.page(after=after, search="", limit=MAX_PAGE)
        under = [record for record in page if record.info.name.startswith(prefix)]
        ids += [record.id for record in under]
        if len(under) < MAX_PAGE:
            return np.array(ids, np.uint32)
        after = under[-1].info.name
