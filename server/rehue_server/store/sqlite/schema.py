"""The database's tables, and the way to them from format 1, which had no fields and no natural order."""

import sqlite3

from rehue_server.store.contract import FORMAT
from rehue_server.store.listing import search_text, sort_key

APPLICATION_ID = int.from_bytes(b"rhue")

_SORT_INDEX = "CREATE INDEX refs_by_sort_key ON refs (sort_key)"
# AUTOINCREMENT keeps ids and versions from coming back. Large values come last, so reading a row can stop before them.
_TABLES = (
    """CREATE TABLE documents (
        version INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,
        UNIQUE (kind, key))""",
    """CREATE TABLE refs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, sha256 TEXT NOT NULL,
        width INTEGER NOT NULL, height INTEGER NOT NULL, size INTEGER NOT NULL,
        sort_key TEXT NOT NULL, fields TEXT NOT NULL, search_text TEXT NOT NULL)""",
    _SORT_INDEX,
    "CREATE TABLE images (id INTEGER PRIMARY KEY REFERENCES refs ON DELETE CASCADE, file BLOB NOT NULL)",
    # `edition` holds the name of a build.
    """CREATE TABLE entries (
        id INTEGER NOT NULL REFERENCES refs ON DELETE CASCADE, edition TEXT NOT NULL, count INTEGER NOT NULL,
        checksum BLOB NOT NULL, swatch BLOB NOT NULL, features BLOB NOT NULL, words BLOB NOT NULL, codes BLOB NOT NULL,
        UNIQUE (id, edition))""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_NEW_COLUMNS = {"sort_key": "sort_key(name)", "fields": "'{}'", "search_text": "search_text(name)"}


def create_tables(connection: sqlite3.Connection) -> None:
    """Make an empty database a library."""
    connection.executescript(";".join(["BEGIN", *_TABLES, "COMMIT"]))


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring format 1 up to date, whole or not at all."""
    _define_functions(connection)
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        connection.execute("ALTER TABLE refs DROP COLUMN folded")
        for column in _NEW_COLUMNS:
            connection.execute(f"ALTER TABLE refs ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
        connection.execute(f"UPDATE refs SET ({', '.join(_NEW_COLUMNS)}) = ({', '.join(_NEW_COLUMNS.values())})")
        connection.execute(_SORT_INDEX)
        connection.execute(f"PRAGMA user_version = {FORMAT}")


def view_as_upgraded(connection: sqlite3.Connection) -> None:
    """Let one connection read format 1 as if it had been upgraded, without a write to the file."""
    _define_functions(connection)
    computed = ", ".join(f"{value} AS {column}" for column, value in _NEW_COLUMNS.items())
    connection.execute(
        f"CREATE TEMP VIEW refs AS SELECT id, name, sha256, width, height, size, {computed} FROM main.refs"
    )


def _define_functions(connection: sqlite3.Connection) -> None:
    for function in (search_text, sort_key):
        connection.create_function(function.__name__, 1, function, deterministic=True)
