"""Connections to the database file in each state that it can be in: missing, old, damaged, or not writable."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from rehue_server.store.contract import FORMAT, check_format
from rehue_server.store.sqlite.errors import DamagedDatabaseError, is_busy
from rehue_server.store.sqlite.locks import process_lock
from rehue_server.store.sqlite.schema import APPLICATION_ID, create_tables, upgrade, view_as_upgraded
from rehue_shared.errors import StorageError

DATABASE, SEGMENTS = "library.sqlite", "index"

_BUSY_SECONDS = 0.2  # that SQLite waits for a lock at a time, deaf to Ctrl-C
_WAL_BYTES = 16 * 2**20  # to which the log shrinks again after a burst
_SETTINGS = (
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",  # else most builds of SQLite leave removed images and signatures in the file's free pages
    f"journal_size_limit = {_WAL_BYTES}",
)
_NO_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"


def connect_to_memory() -> sqlite3.Connection:
    """Make an empty library that lasts as long as the connection."""
    with _connecting(":memory:") as connection:
        create_tables(connection)
    return connection


class DatabaseFile:
    """The database of a data folder. What is made there is for its owner's eyes only."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path, self._log = folder, folder / DATABASE, folder / f"{DATABASE}-wal"
        self._existed = False

    def exists(self) -> bool:
        """Tell whether there is a library. One whose database was emptied or lost must never pass for a new one."""
        # In this order, since another process may be making the library.
        expected = self._existed or self._log.exists() or any(self.folder.glob(f"{SEGMENTS}/*.segment"))
        try:
            size = self._path.stat().st_size
        except FileNotFoundError:
            if expected:
                raise DamagedDatabaseError(self.folder, f"{DATABASE} is gone") from None
            return False
        if not size:  # SQLite would delete its log, and start it anew
            raise DamagedDatabaseError(self.folder, f"{DATABASE} is empty")
        self._existed = True
        return True

    def connect(self) -> sqlite3.Connection:
        """Connect for reading and writing. A missing library is made, and an old one upgraded."""
        if not self.exists():
            self._create()
        with _connecting(self._uri("mode=rw")) as connection:
            if self._format(connection) < FORMAT or connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                with self._setup_lock():  # switching to WAL does not wait its turn
                    connection.execute("PRAGMA journal_mode = WAL")
                    if self._format(connection) < FORMAT:
                        upgrade(connection)
        return connection

    def connect_read_only(self) -> sqlite3.Connection:
        """Connect with no need to write to the folder. It may not notice later writes, so use it briefly."""
        try:
            return self._read_only("mode=ro")
        except sqlite3.OperationalError as error:
            if is_busy(error):
                raise
        # SQLite cannot make the files that its connections share, so nobody has the database open.
        if self._log.exists() and self._log.stat().st_size:
            return self._read_only(f"mode=ro&vfs={_NO_LOCKS}", "locking_mode = EXCLUSIVE")  # indexes the log in memory
        return self._read_only("immutable=1")

    def _read_only(self, options: str, *settings: str) -> sqlite3.Connection:
        with _connecting(self._uri(options), *settings, "temp_store = MEMORY") as connection:
            if self._format(connection) < FORMAT:
                view_as_upgraded(connection)
        return connection

    def _create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._setup_lock():
            if not self.exists():
                new = self._path.with_suffix(".new")  # so that the database is never there without its tables
                new.unlink(missing_ok=True)
                new.touch(mode=0o600)  # SQLite would let everybody read it; its log inherits the mode
                with closing(sqlite3.connect(new, isolation_level=None)) as connection:
                    create_tables(connection)
                    connection.execute("PRAGMA journal_mode = WAL")
                new.rename(self._path)
        self._existed = True

    def _format(self, connection: sqlite3.Connection) -> int:
        [(application, version, tables)] = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if not tables:
            raise DamagedDatabaseError(self.folder, f"{DATABASE} has no tables")
        if application != APPLICATION_ID:
            raise StorageError(f"{self._path} is another program's database. Choose another data folder.")
        check_format(version, self.folder)
        return int(version)

    def _setup_lock(self) -> AbstractContextManager[bool]:
        return process_lock(self.folder / "setup.lock", wait=True)

    def _uri(self, options: str) -> str:
        return f"file:{quote(os.fsencode(self._path.absolute()), safe='')}?{options}"


@contextmanager
def _connecting(uri: str, *settings: str) -> Iterator[sqlite3.Connection]:
    """Yield a new connection, and close it only if the block fails."""
    connection = sqlite3.connect(uri, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
    try:
        for setting in (*settings, *_SETTINGS):
            connection.execute(f"PRAGMA {setting}")
        yield connection
    except BaseException:
        connection.close()
        raise
