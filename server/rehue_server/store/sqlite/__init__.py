"""The default store: one SQLite database, and beside it a folder of segments that can be made again from it."""

from pathlib import Path

from rehue_server.store.contract import Segments
from rehue_server.store.sqlite.database import Database
from rehue_server.store.sqlite.documents import SqliteDocuments
from rehue_server.store.sqlite.file import SEGMENTS, DatabaseFile
from rehue_server.store.sqlite.references import SqliteReferences
from rehue_server.store.sqlite.segments import NoSegments, SegmentFiles
from rehue_server.store.store import Store


def open_folder(folder: Path, *, lazy: bool = False) -> Store:
    """Open the library in a folder. If `lazy`, only its use touches the folder, and only a write makes it."""
    database = Database(DatabaseFile(folder))
    if not lazy:
        database.open()
    return _store(database, SegmentFiles(folder / SEGMENTS))


def open_memory() -> Store:
    """Make a library that lasts until it is closed."""
    return _store(Database(None), NoSegments())


def _store(database: Database, segments: Segments) -> Store:
    documents = SqliteDocuments(database)
    return Store(documents, SqliteReferences(database, documents), segments, release=database.close)
