"""A pool of connections to the database, and its transactions."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from rehue_server.store.sqlite.errors import is_busy, storage_errors
from rehue_server.store.sqlite.file import DatabaseFile, connect_to_memory

_LOCK_SECONDS = 60  # that a writer waits for another process's

T = TypeVar("T")


class Database:
    """In a file or, without one, in memory. Readers never wait for writers.

    Nothing is opened before the first statement. A missing file reads as an empty library, until a write makes it.
    """

    def __init__(self, file: DatabaseFile | None) -> None:
        self._file, self._folder = file, file.folder if file else None
        self._idle: list[sqlite3.Connection] = []
        self._held = threading.local()
        self._writer = threading.RLock()  # threads queue here, since SQLite's own waiting sleeps and polls
        self._reader = nullcontext() if file else self._writer  # a database in memory is its one connection
        self._writable = True

    def open(self) -> None:
        """Make a missing library now, and raise if an existing one cannot be read."""
        with storage_errors(self._folder), self._connection(write=not (self._file and self._file.exists())):
            pass

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement, within this thread's transaction if it has one, and return its rows."""
        with self._connection(write=False) as connection, storage_errors(self._folder):
            return self._when_unlocked(lambda: connection.execute(sql, parameters).fetchall())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make this thread's statements one write, on the disk when the outermost block ends."""
        with self._writer, self._connection(write=True) as connection:
            if connection.in_transaction:
                yield
                return
            self.query("BEGIN IMMEDIATE")
            with connection:
                yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Have this thread's statements read the database as it stands at one moment. Writers go on meanwhile."""
        with self._connection(write=False) as connection:
            self.query("BEGIN")
            try:
                yield
            finally:
                connection.rollback()

    def close(self) -> None:
        """Close the connections."""
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        if held := getattr(self._held, "connection", None):
            yield held
            return
        with self._reader, storage_errors(self._folder):
            try:
                connection, reusable = self._idle.pop(), True
            except IndexError:
                connection, reusable = self._when_unlocked(lambda: self._connect(write=write))
            self._held.connection = connection
            try:
                yield connection
            finally:
                self._held.connection = None
                if reusable:
                    self._idle.append(connection)
                else:
                    connection.close()

    def _connect(self, *, write: bool) -> tuple[sqlite3.Connection, bool]:
        """Return a new connection, and whether it will stay up to date."""
        if self._file is None or not (write or self._file.exists()):
            return connect_to_memory(), self._file is None
        if write or self._writable:
            try:
                return self._file.connect(), True
            except (sqlite3.OperationalError, OSError) as error:
                if write or is_busy(error):
                    raise
                self._writable = False  # the folder is full or read-only; each write still tries
        return self._file.connect_read_only(), False

    def _when_unlocked(self, attempt: Callable[[], T]) -> T:
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                return attempt()
            except sqlite3.OperationalError as error:
                if not is_busy(error) or time.monotonic() > deadline:
                    raise
