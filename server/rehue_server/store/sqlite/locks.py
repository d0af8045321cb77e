"""Locks between processes. SQLite's own work on every system, and die with their holder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rehue_server.store.sqlite.errors import is_busy


@contextmanager
def process_lock(path: Path, *, wait: bool) -> Iterator[bool]:
    """Lock a file against other processes and threads, and tell whether the lock was taken."""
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
        if not is_busy(error):
            raise
        return False
    return True
