"""A record of the files that rehue wrote or added, kept in the cache folder so that users' folders hold only results.

An output's row counts only while it is untouched. Without a row, rehue judges a file by its content, which takes
longer and removes less.
"""

import sqlite3
import threading
from contextlib import suppress
from os import fsdecode, fsencode
from pathlib import Path
from typing import Any

from rehue.batch.inputs.discovery import real
from rehue_shared.files import file_status
from rehue_shared.folders import cache_folder

MAX_ROWS = 200_000  # some 60 MB; the oldest are forgotten

_FILE_NAME = "outputs-1.sqlite"  # the number is the format's version
_SETUP = f"""
PRAGMA synchronous = OFF;
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS outputs (path BLOB UNIQUE, state TEXT, origin TEXT, settings TEXT);
CREATE INDEX IF NOT EXISTS outputs_by_origin ON outputs (origin);
DELETE FROM outputs WHERE rowid <= (SELECT max(rowid) FROM outputs) - {MAX_ROWS};
CREATE TABLE IF NOT EXISTS additions (path BLOB, sha256 TEXT, UNIQUE (path, sha256));
DELETE FROM additions WHERE rowid <= (SELECT max(rowid) FROM additions) - {MAX_ROWS};
"""


class Ledger:
    """Safe to call from many threads and processes. If the cache cannot be used, it knows no file.

    A file's `origin` stands for its photo and the naming scheme, and its `settings` for all that decides its bytes.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        with suppress(OSError, sqlite3.Error):
            path = cache_folder() / _FILE_NAME
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._database.executescript(_SETUP)

    def record(self, path: Path, *, origin: str, settings: str) -> None:
        """Note a file that has just been written."""
        self._query("REPLACE INTO outputs VALUES (?, ?, ?, ?)", fsencode(real(path)), state_of(path), origin, settings)

    def settings(self, path: Path) -> str | None:
        """Return what a file was made with, or None if it is not known as rehue's."""
        query = "SELECT settings FROM outputs WHERE path = ? AND state = ?"
        return next((settings for (settings,) in self._query(query, fsencode(real(path)), state_of(path))), None)

    def is_changed(self, path: Path) -> bool:
        """Whether a file that rehue wrote has been changed since."""
        query = "SELECT 1 FROM outputs WHERE path = ? AND state != ?"
        return bool(self._query(query, fsencode(real(path)), state_of(path)))

    def files(self, origin: str) -> list[Path]:
        """List the files of one origin that are still as they were written."""
        rows = self._query("SELECT path, state FROM outputs WHERE origin = ?", origin)
        return [path for name, state in rows if state_of(path := Path(fsdecode(name))) == state]

    def record_addition(self, path: Path, sha256: str) -> None:
        """Note the content with which a file went into a library."""
        self._query("REPLACE INTO additions VALUES (?, ?)", fsencode(real(path)), sha256)

    def added_hashes(self, path: Path) -> set[str]:
        """Return the SHA-256 of each version of a file that went into a library."""
        return {
            sha256 for (sha256,) in self._query("SELECT sha256 FROM additions WHERE path = ?", fsencode(real(path)))
        }

    def close(self) -> None:
        """Release the file."""
        with self._lock:
            if self._database:
                self._database.close()

    def _query(self, statement: str, *values: str | bytes) -> list[Any]:
        with self._lock, suppress(sqlite3.Error):
            if self._database:
                return self._database.execute(statement, values).fetchall()
        return []


def state_of(path: Path) -> str:
    """Return text that changes whenever the file does, without reading it. Git judges files by the same numbers."""
    status = file_status(path)
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if status else ""
