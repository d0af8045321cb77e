"""Segments as files: the rows, padding to a multiple of eight bytes, then the directory.

They are mapped, so opening one reads only its directory, and all processes share one copy in the system's cache.
"""

import mmap
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import numpy as np

from rehue_server.store.index.segment import Directory, LostSegmentError, Segment, SortedPostings
from rehue_server.store.sqlite.errors import storage_errors
from rehue_server.store.sqlite.locks import process_lock
from rehue_shared.arrays import Bytes, Integers


class SegmentFiles:
    """Implements `contract.Segments` in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, name: str, members: Integers, parts: Iterable[SortedPostings]) -> None:
        path = self._path(name)
        with storage_errors(self._folder.parent):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            try:
                with path.open("xb") as file:
                    directory = Directory.of(members, parts, lambda rows: file.write(rows.data))
                    file.write(bytes(-file.tell() % 8) + directory.to_bytes())
                    file.flush()
                    os.fsync(file.fileno())  # the folder needs none: a segment whose name is lost is made again
            except BaseException:
                path.unlink(missing_ok=True)
                raise

    def open(self, name: str) -> Segment:
        with storage_errors(self._folder.parent):
            try:
                with self._path(name).open("rb") as file:
                    data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            except (FileNotFoundError, ValueError) as error:  # an empty file cannot be mapped
                raise LostSegmentError(name) from error
        directory = Directory.ending(data, name)
        size = directory.rows * directory.row_bytes
        if len(data) != size + -size % 8 + directory.size:
            raise LostSegmentError(name)
        rows: Bytes = np.frombuffer(data, np.uint8, size).reshape(-1, directory.row_bytes)
        return Segment(
            name, directory, lambda places: rows.take(places, axis=0), partial(self._read, name, directory.row_bytes)
        )

    def sweep(self, keep: Collection[str]) -> None:
        for path in self._folder.glob("*.segment"):
            if path.stem not in keep:
                with suppress(OSError):  # Windows keeps a file that is mapped; a later sweep gets it
                    path.unlink()

    @contextmanager
    def lock(self, *, wait: bool) -> Iterator[bool]:
        with storage_errors(self._folder.parent), process_lock(self._folder.with_suffix(".lock"), wait=wait) as taken:
            yield taken

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.segment"

    def _read(self, name: str, row_bytes: int, start: int, stop: int) -> Bytes:
        try:
            flat = np.fromfile(self._path(name), np.uint8, (stop - start) * row_bytes, offset=start * row_bytes)
        except FileNotFoundError as error:
            raise LostSegmentError(name) from error
        return flat.reshape(-1, row_bytes)


class NoSegments:
    """Implements `contract.Segments` for a library in memory: the lock is never given, so all stays in the tail."""

    def write(self, name: str, members: Integers, parts: Iterable[SortedPostings]) -> None:
        raise LostSegmentError(name)

    def open(self, name: str) -> Segment:
        raise LostSegmentError(name)

    def sweep(self, keep: Collection[str]) -> None:
        pass

    def lock(self, *, wait: bool) -> AbstractContextManager[bool]:
        return nullcontext(False)
