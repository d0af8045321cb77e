"""The failures of SQLite and of the file system, as errors that say what to do."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rehue_shared.errors import StorageError, UnavailableError


class DamagedDatabaseError(StorageError):
    """The database file, or the part of it that was read, is not as SQLite wrote it."""

    def __init__(self, folder: Path | None, cause: object) -> None:
        super().__init__(f"The library in {folder} is damaged ({cause}). Go back to a backup, or use another folder.")


@contextmanager
def storage_errors(folder: Path | None) -> Iterator[None]:
    """Raise a `RehueError` in the place of SQLite's or the system's."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if is_busy(error):
            raise UnavailableError(f"Another process keeps the library in {folder} locked. Try again.") from error
        if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedDatabaseError(folder, error) from error
        raise StorageError(
            f"Cannot use the library in {folder}: {error}. Check the free space and the permissions there."
        ) from error


def is_busy(error: Exception) -> bool:
    """Tell whether another connection holds a lock that was needed."""
    return _code(error) == sqlite3.SQLITE_BUSY


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
