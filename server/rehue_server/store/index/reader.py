"""Turns each generation of the manifest into a snapshot, reusing all that the last one had open."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rehue_server.retrieval.entry import Entry
from rehue_server.retrieval.originals import Originals
from rehue_server.retrieval.postings import Candidate
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_server.store.contract import References, Segments
from rehue_server.store.index.manifest import Build, ManifestStore
from rehue_server.store.index.merging import TAIL_REFERENCES
from rehue_server.store.index.segment import LostSegmentError, Segment
from rehue_server.store.index.snapshot import Snapshot
from rehue_shared.errors import CodecMismatchError

_RETRAINED = "The library was retrained during this request. Fetch its codec and ask again."
_ATTEMPTS = 4  # at opening a generation whose segments a merge may be taking away


class Reader:
    """One for each process."""

    def __init__(
        self, manifests: ManifestStore, references: References, segments: Segments, recover: Callable[[str], None]
    ) -> None:
        self._manifests, self._references, self._segments, self._recover = manifests, references, segments, recover
        self._originals = Originals(references.images)
        self._lock = threading.Lock()
        self._latest: tuple[Build, Snapshot] | None = None
        self._open: dict[str, Segment] = {}
        self._tail: dict[tuple[str, tuple[int, ...]], Segment] = {}
        self._last_piece: dict[tuple[str, int], Entry] = {}

    def snapshot(self, build: Build, vocabulary: Vocabulary) -> Snapshot:
        """Open this generation of a build or, if one of its segments is gone, a later one."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._opened(build, vocabulary)
            except LostSegmentError as error:
                build = self._after_loss(build, error)
        return self._opened(build, vocabulary)

    def close(self) -> None:
        """Let go of the maps and the tail."""
        self._latest, self._open, self._tail = None, {}, {}

    def _opened(self, build: Build, vocabulary: Vocabulary) -> Snapshot:
        with self._lock:
            if self._latest is None or self._latest[0] is not build:
                segments = [*self._open_segments(build), *self._invert_tail(build)]
                snapshot = Snapshot(
                    build,
                    vocabulary,
                    segments,
                    references=self._references,
                    originals=self._originals,
                    fetch=partial(self._candidates, build),
                    recover=lambda error: self.snapshot(self._after_loss(build, error), vocabulary),
                )
                self._latest = build, snapshot
            return self._latest[1]

    def _open_segments(self, build: Build) -> list[Segment]:
        self._open = {s.name: self._open.get(s.name) or self._segments.open(s.name) for s in build.segments}
        return list(self._open.values())

    def _invert_tail(self, build: Build) -> list[Segment]:
        # In pieces, so that an add costs one piece even when a long merge has let the tail grow.
        starts = range(0, len(build.tail), TAIL_REFERENCES)
        pieces = [(build.name, build.tail[start : start + TAIL_REFERENCES]) for start in starts]
        self._tail = {piece: self._tail.get(piece) or self._invert(*piece) for piece in pieces}
        return list(self._tail.values())

    def _invert(self, build: str, ids: Sequence[int]) -> Segment:
        entries = {id_: entry for id_ in ids if (entry := self._last_piece.get((build, id_)))}
        entries |= self._references.entries(build, [id_ for id_ in ids if id_ not in entries])
        self._last_piece = {(build, id_): entry for id_, entry in entries.items()}
        return Segment.of_entries(entries)

    def _candidates(self, build: Build, ids: Sequence[int]) -> list[Candidate]:
        found = self._references.candidates(build.name, ids)
        if not ids or len(found) < len(ids):
            self._latest_of(build)  # entries also vanish with their build, and that must not read as "no match"
        return [replace(found[reference], id=reference) for reference in ids if reference in found]

    def _after_loss(self, build: Build, error: LostSegmentError) -> Build:
        self._recover(error.segment)
        return self._latest_of(build)

    def _latest_of(self, build: Build) -> Build:
        latest = self._manifests.read().build(build.name)
        if latest is None:
            raise CodecMismatchError(_RETRAINED)
        return latest
