"""Copies a live library into a new data folder, which a server can be started on as it is."""

import os
import tempfile
from pathlib import Path

from rehue_server.store import Store, open_store
from rehue_server.store.sqlite import DATABASE
from rehue_server.store.sqlite.database import storage_errors
from rehue_server.store.sqlite.references import SqliteReferences
from rehue_server.upkeep.batches import Progress
from rehue_server.upkeep.check import check
from rehue_server.upkeep.migrate import migrate
from rehue_shared.errors import StorageError, UsageError


def backup(store: Store, path: Path, progress: Progress | None = None) -> int:
    """Write the copy, check it, and return its number of references. The folder appears whole or not at all."""
    with storage_errors(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UsageError(f"{path} already exists. A backup goes into a new or empty folder.")
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        # Inside the target if that exists: it may be a mount point, which nothing can be renamed onto.
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path if path.exists() else path.parent) as name:
            references = _copy(store, Path(name), progress)
            path.mkdir(mode=0o700, exist_ok=True)
            for part in sorted(Path(name).iterdir(), key=lambda part: part.name == DATABASE):
                part.rename(path / part.name)
    return references


def _copy(store: Store, folder: Path, progress: Progress | None) -> int:
    if not isinstance(store.references, SqliteReferences):
        with open_store(folder) as copy:
            return migrate(store, copy, progress).references
    (folder / DATABASE).touch(mode=0o600)
    store.references.copy_database(folder / DATABASE)
    with (folder / DATABASE).open("r+b") as file:
        os.fsync(file.fileno())
    with open_store(folder) as copy:
        copy.merger.repair()  # its segments are made from its own entries
        copy.merger.settle(wait=True)
        report = check(copy, progress)
    if report.problems:
        raise StorageError(f"The library is damaged, so no backup was made. {report.problems[0]}")
    return report.references
