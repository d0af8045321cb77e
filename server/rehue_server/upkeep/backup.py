"""Copies a live library into a new data folder, which a server can be started on as it is."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from rehue_server.store import Store, open_store
from rehue_server.store.sqlite.copying import copy_database
from rehue_server.store.sqlite.errors import storage_errors
from rehue_server.store.sqlite.file import DATABASE, SEGMENTS
from rehue_server.store.sqlite.locks import process_lock
from rehue_server.store.sqlite.references import SqliteReferences
from rehue_server.upkeep.batches import Progress, silent
from rehue_server.upkeep.check import Report, check
from rehue_server.upkeep.migrate import migrate
from rehue_server.upkeep.recovery import manifest_is_sound
from rehue_shared.errors import UnavailableError, UsageError

_UNFINISHED = ".unfinished-"


def backup(store: Store, path: Path, progress: Progress | None = None) -> Report:
    """Write the copy, and return its check. Damage in the library is reported, and all the rest is still saved."""
    with storage_errors(path):
        path = path.resolve()
        _refuse_taken(path)
        with _workspace(path) as folder:
            report = _copy(store, folder, progress or silent)
            _refuse_taken(path)
            path.mkdir(mode=0o700, exist_ok=True)
            for part in (folder / DATABASE, *folder.glob(SEGMENTS)):  # the first alone is a whole library
                part.rename(path / part.name)
    return report


def _refuse_taken(path: Path) -> None:
    if path.exists() and (
        not path.is_dir() or any(not part.name.startswith((_UNFINISHED, "lost+found")) for part in path.iterdir())
    ):
        raise UsageError(f"{path} already exists. A backup goes into a new or empty folder.")


@contextmanager
def _workspace(path: Path) -> Iterator[Path]:
    """Yield a new folder, in the place of any that a killed backup to this path has left."""
    # Inside the target if that exists: it may be a mount point, which nothing can be renamed onto.
    workspace = (path if path.exists() else path.parent) / f"{_UNFINISHED}{path.name}"
    workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
    taken = False
    try:
        with process_lock(workspace / "backup.lock", wait=False) as taken:
            if not taken:
                raise UnavailableError(f"Another backup to {path} is under way. Let it end.")
            shutil.rmtree(workspace / "copy", ignore_errors=True)
            yield workspace / "copy"
    finally:
        if taken:
            shutil.rmtree(workspace, ignore_errors=True)


def _copy(store: Store, folder: Path, progress: Progress) -> Report:
    lost = []
    if isinstance(store.references, SqliteReferences):
        lost = copy_database(store.references.database, folder, partial(progress, "Copying"))
    with open_store(folder) as copy:
        if not isinstance(store.references, SqliteReferences):
            migrate(store, copy, progress)
        if manifest_is_sound(copy):
            copy.merger.repair()  # its segments are made from its own entries
            copy.merger.settle(wait=True)
        report = check(copy, progress)
        problems = [*(f"{name!r} cannot be read, and was left out." for name in lost), *report.problems]
        return replace(report, references=copy.references.count(), problems=problems)
