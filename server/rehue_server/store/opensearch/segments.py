"""Segments in the cluster: the rows cut into blocks of equal length, one document each, and a directory document.

The directory tells which blocks hold a word's postings, so a query fetches them by id and makes no search at all.
"""

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import partial

import numpy as np

from rehue_server.store.contract import Documents
from rehue_server.store.index.segment import Directory, LostSegmentError, Segment, SortedPostings
from rehue_server.store.opensearch.cluster import Cluster, Write, blob
from rehue_server.store.opensearch.lease import lease
from rehue_shared.arrays import Bytes, Integers

BLOCK_ROWS = 256  # bytes fetched in vain against documents to store; part of the format
_INDEX = "segments"


class _BlockCache:
    """The blocks that were used last, up to a number of bytes."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._blocks = OrderedDict[str, bytes]()
        self._lock = threading.Lock()

    def find(self, keys: Sequence[str]) -> dict[str, bytes]:
        with self._lock:
            found = {key: self._blocks[key] for key in keys if key in self._blocks}
            for key in found:
                self._blocks.move_to_end(key)
        return found

    def keep(self, blocks: dict[str, bytes]) -> None:
        with self._lock:
            self._room -= sum(len(block) for key, block in blocks.items() if key not in self._blocks)
            self._blocks.update(blocks)
            while self._room < 0:
                self._room += len(self._blocks.popitem(last=False)[1])


class SegmentBlocks:
    """Implements `contract.Segments`."""

    def __init__(self, cluster: Cluster, documents: Documents, *, cache_bytes: int) -> None:
        self._cluster, self._documents, self._cache = cluster, documents, _BlockCache(cache_bytes)

    def write(self, name: str, members: Integers, parts: Iterable[SortedPostings]) -> None:
        pending, written = bytearray(), 0

        def store(blocks: Sequence[bytearray]) -> None:
            nonlocal written
            numbered = enumerate(blocks, written)
            self._cluster.write(Write(_INDEX, f"{name}/{n}", {"segment": name, "data": data}) for n, data in numbered)
            written += len(blocks)

        def append(rows: Bytes) -> None:
            pending.extend(rows.tobytes())
            size = BLOCK_ROWS * rows.shape[1]
            whole = len(pending) - len(pending) % size
            store([pending[start : start + size] for start in range(0, whole, size)])
            del pending[:whole]

        directory = Directory.of(members, parts, append)
        store([pending] if pending else [])
        self._cluster.write([Write(_INDEX, f"{name}/directory", {"segment": name, "data": directory.to_bytes()})])

    def open(self, name: str) -> Segment:
        [data] = self._download(name, [f"{name}/directory"]).values()
        directory = Directory.ending(memoryview(data), name)
        width = directory.row_bytes
        return Segment(name, directory, partial(self._fetch, name, width), partial(self._read, name, width))

    def sweep(self, keep: Collection[str]) -> None:
        self._cluster.delete_all(_INDEX, {"bool": {"must_not": {"terms": {"segment": list(keep)}}}})

    def lock(self, *, wait: bool) -> AbstractContextManager[bool]:
        return lease(self._documents, wait=wait)

    def _fetch(self, name: str, row_bytes: int, numbers: Integers) -> Bytes:
        wanted, places = np.unique(numbers // BLOCK_ROWS, return_inverse=True)
        keys = [f"{name}/{block}" for block in wanted.tolist()]
        blocks = self._cache.find(keys)
        fetched = self._download(name, [key for key in keys if key not in blocks])
        self._cache.keep(fetched)
        blocks |= fetched
        rows = _as_rows([blocks[key] for key in keys], row_bytes)
        return np.asarray(rows.take(places * BLOCK_ROWS + numbers % BLOCK_ROWS, axis=0))

    def _read(self, name: str, row_bytes: int, start: int, stop: int) -> Bytes:
        keys = [f"{name}/{block}" for block in range(start // BLOCK_ROWS, -(-stop // BLOCK_ROWS))]
        return _as_rows(self._download(name, keys).values(), row_bytes)[start % BLOCK_ROWS :][: stop - start]

    def _download(self, name: str, keys: Sequence[str]) -> dict[str, bytes]:
        found = self._cluster.get(_INDEX, keys)
        if len(found) < len(keys):
            raise LostSegmentError(name)
        return {key: blob(found[key].fields["data"]) for key in keys}


def _as_rows(blocks: Iterable[bytes], row_bytes: int) -> Bytes:
    return np.frombuffer(b"".join(blocks), np.uint8).reshape(-1, row_bytes)
