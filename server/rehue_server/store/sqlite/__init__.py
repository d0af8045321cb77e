"""The default store: one SQLite database that holds the truth, and a folder of segments beside it."""

from pathlib import Path

from rehue_server.store.contract import Segments
from rehue_server.store.sqlite.database import Database, storage_errors
from rehue_server.store.sqlite.documents import SqliteDocuments
from rehue_server.store.sqlite.references import SqliteReferences
from rehue_server.store.sqlite.segments import NoSegments, SegmentFiles
from rehue_server.store.store import Store

DATABASE = "library.sqlite"


def open_folder(folder: Path) -> Store:
    """Open the library in a folder. What is made there is for its owner's eyes only."""
    with storage_errors(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _store(Database(folder / DATABASE), SegmentFiles(folder / "index"))


def open_memory() -> Store:
    """Make a library that lasts until it is closed."""
    return _store(Database(None), NoSegments())


def _store(database: Database, segments: Segments) -> Store:
    documents = SqliteDocuments(database)
    return Store(documents, SqliteReferences(database, documents), segments, release=database.close)
