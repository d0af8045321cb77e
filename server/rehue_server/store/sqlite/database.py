"""The database file: its schema, its connections and its transactions."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from rehue_server.store.contract import FORMAT, check_format
from rehue_shared.errors import RehueError, StorageError, UnavailableError

_APPLICATION_ID = int.from_bytes(b"rhue")
_BUSY_SECONDS = 60  # that a writer waits for another process's
_WAL_BYTES = 16 * 2**20  # to which the log shrinks again after a burst
# Without `secure_delete`, most builds of SQLite leave removed images and signatures in the file's free pages.
_SETTINGS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", f"journal_size_limit = {_WAL_BYTES}")

# AUTOINCREMENT keeps ids and versions from coming back. Large values come last, so reading a row can stop before them.
_SCHEMA = (
    """CREATE TABLE documents (
        version INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,
        UNIQUE (kind, key))""",
    """CREATE TABLE refs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, folded TEXT NOT NULL, sha256 TEXT NOT NULL,
        width INTEGER NOT NULL, height INTEGER NOT NULL, size INTEGER NOT NULL)""",
    "CREATE TABLE images (id INTEGER PRIMARY KEY REFERENCES refs ON DELETE CASCADE, file BLOB NOT NULL)",
    """CREATE TABLE entries (
        id INTEGER NOT NULL REFERENCES refs ON DELETE CASCADE, edition TEXT NOT NULL, count INTEGER NOT NULL,
        checksum BLOB NOT NULL, swatch BLOB NOT NULL, features BLOB NOT NULL, words BLOB NOT NULL, codes BLOB NOT NULL,
        UNIQUE (id, edition))""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)


@contextmanager
def storage_errors(place: Path | None) -> Iterator[None]:
    """Turn the failures of SQLite and of the file system into errors that say what to do."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise _explained(error, place) from error


def _explained(error: Exception, place: Path | None) -> RehueError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        return UnavailableError(f"Another process keeps the library in {place} locked. Try again.")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return StorageError(f"The library in {place} is damaged ({error}). Go back to a backup.")
    return StorageError(f"Cannot use the library in {place}: {error}. Check the free space and the permissions there.")


@contextmanager
def process_lock(path: Path, *, wait: bool) -> Iterator[bool]:
    """Lock a file against other processes and threads. SQLite's locks work on every system, and die with a holder."""
    with closing(sqlite3.connect(path, timeout=1 if wait else 0, isolation_level=None)) as connection:
        path.chmod(0o600)
        while not (taken := _try_lock(connection)) and wait:
            pass
        yield taken


def _try_lock(connection: sqlite3.Connection) -> bool:
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


class Database:
    """A pool of connections to one file or, without a path, to memory. Readers never wait for writers."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._folder = path, path and path.parent
        self._idle: list[sqlite3.Connection] = []
        self._held = threading.local()
        self._writer = threading.RLock()  # threads queue here, since SQLite's own waiting sleeps and polls
        self._reader = nullcontext() if path else self._writer  # a database in memory is its one connection
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement, within this thread's transaction if it has one, and return its rows."""
        with self._connection() as connection:
            return connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make this thread's statements one write, on the disk when the outermost block ends."""
        with self._writer, self._connection() as connection:
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield

    def close(self) -> None:
        """Close the connections."""
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if held := getattr(self._held, "connection", None):
            yield held
            return
        with self._reader, storage_errors(self._folder):
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            self._held.connection = connection
            try:
                yield connection
            finally:
                self._held.connection = None
                self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            for setting in _SETTINGS:
                connection.execute(f"PRAGMA {setting}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _prepare(self) -> None:
        if self._path is None:
            self._create()
        elif not (self._path.exists() and self._is_ready()):
            # Switching to WAL does not wait its turn, so processes that start together take a lock of their own.
            with storage_errors(self._folder), process_lock(self._path.with_name("setup.lock"), wait=True):
                with suppress(FileExistsError):  # SQLite would let everybody read it; its log inherits the mode
                    os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
                if not self._is_ready():
                    self._create()

    def _is_ready(self) -> bool:
        [(application, version, journal, tables)] = self.query(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version, pragma_journal_mode"
        )
        if tables and application != _APPLICATION_ID:
            raise StorageError(f"{self._path} is another program's database. Choose another data folder.")
        check_format(version, self._folder)
        return bool(tables and journal == "wal")

    def _create(self) -> None:
        self.query("PRAGMA journal_mode = WAL")
        with self.transaction():
            if not self.query("SELECT 1 FROM sqlite_master"):  # a backup has its tables, and lacks only the log
                for statement in _SCHEMA:
                    self.query(statement)
