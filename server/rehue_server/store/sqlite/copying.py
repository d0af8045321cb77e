"""Copies a live database row by row, so that a row that cannot be read costs only itself."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from rehue_server.store.sqlite.database import Database
from rehue_server.store.sqlite.errors import DamagedDatabaseError
from rehue_server.store.sqlite.file import DatabaseFile

_COMMIT_ROWS = 256  # commits against the size of the copy's log


def copy_database(source: Database, folder: Path, progress: Callable[[int, int], None]) -> list[str]:
    """Copy the library as it stands at one moment into an empty folder, and name what is lost without a trace.

    A reference whose file or entry is unreadable is copied without it. A document is copied as empty, and so as
    damaged: left out, the tokens would open the copy to everyone.
    """
    lost = []
    with closing(Database(DatabaseFile(folder))) as target, source.snapshot():

        def copy(table: str, key: str, value: int) -> bool:
            with suppress(DamagedDatabaseError):
                for row in source.query(f"SELECT * FROM {table} WHERE {key} = ?", value):
                    target.query(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
                return True
            return False

        references = _listing(source, "refs", key="id", names="name")
        for start in range(0, len(references), _COMMIT_ROWS):
            with target.transaction():
                for id_, name in references[start : start + _COMMIT_ROWS]:
                    if copy("refs", "id", id_):
                        copy("images", "id", id_)
                        copy("entries", "id", id_)
                    else:
                        lost.append(name)
            progress(min(start + _COMMIT_ROWS, len(references)), len(references))
        with target.transaction():
            for version, kind, key in _listing(source, "documents", key="version", names="kind, key"):
                if not copy("documents", "version", version):
                    target.query("INSERT INTO documents VALUES (?, ?, ?, x'')", version, kind, key)
            target.query("DELETE FROM sqlite_sequence")
            for counter in source.query("SELECT name, seq FROM sqlite_sequence"):
                target.query("INSERT INTO sqlite_sequence VALUES (?, ?)", *counter)
    return lost


def _listing(source: Database, table: str, *, key: str, names: str) -> list[Any]:
    """List a table's rows from the index of their names or, if that is what is damaged, from the table itself."""
    with suppress(DamagedDatabaseError):
        return source.query(f"SELECT {key}, {names} FROM {table} ORDER BY {names}")
    return source.query(f"SELECT {key}, {names} FROM {table} NOT INDEXED")
