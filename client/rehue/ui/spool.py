"""Room for more bytes than memory should hold."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from rehue_shared.errors import StorageError

MEMORY_BYTES = 32 * 2**20  # a few photos never touch the disk
CHUNK_BYTES = 2**20


class Span(NamedTuple):
    """Where some bytes lie in a spool."""

    start: int
    size: int


class Spool:
    """Bytes in memory and, past `MEMORY_BYTES`, in a temporary file without a name.

    The system frees that file once nothing refers to the spool, even if the process is killed.
    """

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115 (the next line closes it)
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self.size = 0

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """Give the file to one thread, at its end."""
        with self._lock:
            try:
                self._file.seek(self.size)
                yield self._file
                self._file.flush()
                self.size = self._file.seek(0, os.SEEK_END)
            except OSError as error:
                raise StorageError(f"The computer that runs rehue has no room for this: {error.strerror}.") from error

    def append(self, data: bytes) -> Span:
        """Keep some bytes."""
        with self.writing() as file:
            return Span(file.tell(), file.write(data))

    def read(self, span: Span) -> bytes:
        """Return bytes that were kept."""
        with self._lock:
            self._file.seek(span.start)
            return self._file.read(span.size)

    def chunks(self) -> Iterator[bytes]:
        """Yield all that was written."""
        return (self.read(Span(start, CHUNK_BYTES)) for start in range(0, self.size, CHUNK_BYTES))
