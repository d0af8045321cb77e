"""Keeps the tail short, the segments few and the tombstones rare, and makes lost segments again.

A new segment is written whole before one change of the manifest puts it in place, so the work can stop anywhere.
"""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress

import numpy as np

from rehue_server.store.contract import References, Segments, all_records
from rehue_server.store.index.manifest import Build, Manifest, ManifestStore, SegmentInfo, fresh_name
from rehue_server.store.index.segment import LostSegmentError, Segment, SortedPostings, references_of, word_bounds
from rehue_shared.arrays import Integers
from rehue_shared.errors import StorageError

TAIL_REFERENCES = 64  # every process inverts the tail for itself: that work against the number of small merges
FAN_IN = 4  # segments of one size that are merged: the segments that a query visits against rewriting
FLUSH_REFERENCES = 1024  # inverted in memory at once
FULL_REFERENCES = 2**20  # a segment this large is left alone: the length of one merge against the segments visited
DEAD_SHARE, MOST_DEAD = 0.2, 10_000  # tombstones that are put up with: wasted lookups against rewriting

_log = logging.getLogger(__name__)


def segments_to_merge(segments: Sequence[SegmentInfo]) -> list[SegmentInfo]:
    """Pick the largest segment that the smaller ones outweigh `FAN_IN - 1` times, and those.

    A reference is thus rewritten only when its segment grows `FAN_IN`-fold: a logarithmic number of times.
    """
    ordered = sorted((s for s in segments if s.references < FULL_REFERENCES), key=lambda s: -s.references)
    for place, segment in enumerate(ordered):
        if sum(smaller.references for smaller in ordered[place + 1 :]) >= (FAN_IN - 1) * segment.references:
            return ordered[place:]
    return []


def merge_postings(segments: Sequence[Segment], dead: Integers) -> Iterator[SortedPostings]:
    """Yield the live postings of several segments in order of word, a bounded span at a time."""
    filled = [segment for segment in segments if segment.directory.rows]
    if not filled:
        return
    bounds = word_bounds([segment.directory for segment in filled])
    for parts in zip(*(segment.walk(bounds) for segment in filled), strict=True):
        words, rows = np.concatenate([part.words for part in parts]), np.concatenate([part.rows for part in parts])
        alive = np.isin(references_of(rows), dead, invert=True)
        yield SortedPostings.sort(words[alive], rows.compress(alive, axis=0))


def is_due(manifest: Manifest) -> bool:
    """Tell whether `Merger.settle` has work."""
    return _too_many_dead(manifest.current) or any(
        len(build.tail) >= TAIL_REFERENCES or segments_to_merge(build.segments) for build in manifest.builds
    )


def _too_many_dead(build: Build | None) -> bool:
    return build is not None and len(build.dead) > min(max(DEAD_SHARE * build.size, TAIL_REFERENCES), MOST_DEAD)


class Merger:
    """The only writer of segments. Any process may have one: the store's lock lets one work at a time."""

    def __init__(self, manifests: ManifestStore, references: References, segments: Segments) -> None:
        self._manifests, self._references, self._segments = manifests, references, segments

    def settle(self, *, wait: bool) -> None:
        """Do all that is due. Without `wait`, leave it to whoever is already at it."""
        with self._segments.lock(wait=wait) as taken:
            while taken and self._step():
                pass

    def recover(self, segment: str) -> bool:
        """Make a segment again if the manifest still lists it, and tell whether it did."""
        if listed := _build_of(self._manifests.read(), segment) is not None:
            with self._segments.lock(wait=True):
                self._rebuild(segment)
        return listed

    def repair(self) -> list[str]:
        """Read every segment, make the damaged ones again, and return their names."""
        with self._segments.lock(wait=True):
            damaged = list(self._damaged())
            for name in damaged:
                self._rebuild(name)
        return damaged

    def damaged(self) -> list[str]:
        """Read every segment, and name the damaged ones. This writes nothing."""
        with self._reading():
            return list(self._damaged())

    def live(self, name: str) -> set[int]:
        """Return the ids that a build can find."""
        with self._reading():
            build = self._manifests.read().build(name)
            return self._members(build.segments).union(build.tail).difference(build.dead) if build else set()

    def sweep(self) -> None:
        """Delete the segments that the manifest does not list."""
        with self._segments.lock(wait=True):
            self._sweep()

    def _reading(self) -> ExitStack:
        """Keep merges from taking segments away. A read-only store has no lock to give, and needs none."""
        stack = ExitStack()
        with suppress(StorageError):
            stack.enter_context(self._segments.lock(wait=True))
        return stack

    def _damaged(self) -> Iterator[str]:
        for info in [info for build in self._manifests.read().builds for info in build.segments]:
            try:
                self._segments.open(info.name).verify()
            except LostSegmentError:
                yield info.name

    def _step(self) -> bool:
        manifest = self._manifests.read()
        try:
            # A staged build keeps its tombstones: the retraining may yet enter a reference that has been removed.
            worked = any(self._compact(build, purge=build is manifest.current) for build in manifest.builds)
        except LostSegmentError as error:
            self._rebuild(error.segment)
            return True
        if worked:
            self._sweep()
        return worked

    def _compact(self, build: Build, *, purge: bool) -> bool:
        dead = set(build.dead) if purge else set()
        crowded = purge and _too_many_dead(build)
        if len(build.tail) >= TAIL_REFERENCES or (crowded and dead.intersection(build.tail)):
            tail = build.tail[:FLUSH_REFERENCES]
            new = self._invert(build, sorted(set(tail) - dead))
            self._commit(build, tail=tail, dead=dead.intersection(tail), into=new)
        elif chosen := segments_to_merge(build.segments):
            self._merge(build, chosen, dead)
        elif crowded:
            shares = {info: len(self._members([info]) & dead) / info.references for info in build.segments}
            if any(shares.values()):
                self._merge(build, [max(shares, key=shares.__getitem__)], dead)
            else:
                self._commit(build, dead=dead)
        else:
            return False
        return True

    def _merge(self, build: Build, chosen: Sequence[SegmentInfo], dead: set[int]) -> None:
        members = self._members(chosen)
        postings = merge_postings([self._segments.open(info.name) for info in chosen], np.array(list(members & dead)))
        self._commit(build, segments=chosen, dead=members & dead, into=self._write(members - dead, postings))

    def _rebuild(self, segment: str) -> None:
        if not _build_of(self._manifests.read(), segment):
            return
        # Listed before the manifest is read, which therefore has every one of them in a segment or in the tail.
        ids = {record.id for record in all_records(self._references)}
        manifest = self._manifests.read()
        build = _build_of(manifest, segment)
        if build is None:
            return
        if build is manifest.staged:  # nobody knows which references it had reached, so the retraining starts over
            self._manifests.change(lambda latest: latest.changed(staged=None, retraining=None))
            return
        lost = [info for info in build.segments if info.name == segment or not self._opens(info)]
        held = self._members([info for info in build.segments if info not in lost]).union(build.tail)
        missing = sorted(ids - held - set(build.dead))
        batches = (missing[start : start + FLUSH_REFERENCES] for start in range(0, len(missing), FLUSH_REFERENCES))
        new = [info for batch in batches for info in self._invert(build, batch)]
        self._commit(build, segments=lost, dead=set(build.dead) - held, into=new)
        self._sweep()

    def _opens(self, info: SegmentInfo) -> bool:
        try:
            self._segments.open(info.name)
        except LostSegmentError:
            return False
        return True

    def _members(self, segments: Sequence[SegmentInfo]) -> set[int]:
        return {member for info in segments for member in self._segments.open(info.name).directory.members.tolist()}

    def _invert(self, build: Build, ids: Sequence[int]) -> list[SegmentInfo]:
        return self._write(ids, iter([SortedPostings.of_entries(self._references.entries(build.name, ids))]))

    def _write(self, members: Collection[int], parts: Iterator[SortedPostings]) -> list[SegmentInfo]:
        if not members:
            return []
        info = SegmentInfo(name=fresh_name(), references=len(members))
        self._segments.write(info.name, np.array(list(members)), parts)
        return [info]

    def _commit(
        self,
        build: Build,
        *,
        segments: Collection[SegmentInfo] = (),
        tail: Collection[int] = (),
        dead: Collection[int],
        into: Sequence[SegmentInfo] = (),
    ) -> None:
        def rewrite(latest: Build) -> Build:
            return latest.rewritten(segments=segments, tail=tail, dead=dead, into=into)

        self._manifests.change(lambda manifest: manifest.with_build(build.name, rewrite))

    def _sweep(self) -> None:
        self._segments.sweep({info.name for build in self._manifests.read().builds for info in build.segments})


def _build_of(manifest: Manifest, segment: str) -> Build | None:
    return next((e for e in manifest.builds if any(info.name == segment for info in e.segments)), None)
