"""Verifies a library from its files up, and mends what can be derived again."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rehue_server.store import Store
from rehue_server.store.contract import Record, all_records
from rehue_server.store.index.manifest import Build
from rehue_server.upkeep.batches import Progress, in_batches, silent
from rehue_shared.errors import CodecMismatchError

_RETRAIN = "Run: rehue-server retrain"


@dataclass(frozen=True)
class Report:
    """What a check found. The library is sound if there are no `problems`."""

    references: int
    repaired: list[str]
    notes: list[str]
    problems: list[str]


def check(store: Store, progress: Progress | None = None) -> Report:
    """Read everything: the engine's structures, each file against its hash, each entry, and each segment."""
    if problems := store.references.audit():  # nothing should be written to a database that is damaged
        return Report(0, [], [], [*problems, "Go back to a backup."])
    repaired = [f"Segment {name} of the index was damaged, and was made again." for name in store.merger.repair()]
    store.sweep()
    manifest = store.catalog.read()
    notes = ["A retraining is under way or was interrupted. `rehue-server retrain` ends it."] if manifest.staged else []
    if manifest.migrating:
        problems.append("The library is an unfinished copy. Run `rehue-server migrate` again.")
    records = list(all_records(store.references))
    if build := manifest.current:
        store.vocabulary(build)  # raises if it cannot be read
        indexed = store.merger.live(build.name)
        for batch in in_batches(records, "Checking", len(records), progress or silent):
            problems += _faults(store, build, batch, indexed)
        if not store.catalog.read().build(build.name):
            raise CodecMismatchError("The library was retrained during the check. Run it again.")
    notes += [
        f"{record.info.name!r} has too few features to be matched." for record in records if not record.info.features
    ]
    return Report(len(records), repaired, notes, problems)


def _faults(store: Store, build: Build, records: Sequence[Record], indexed: set[int]) -> Iterator[str]:
    ids = [record.id for record in records]
    images, entries = store.references.images(ids), store.references.entries(build.name, ids)
    for record in records:
        if hashlib.sha256(images.get(record.id, b"")).hexdigest() != record.info.sha256:
            fault = "its file is missing or damaged. Remove it, and add it again."
        elif record.id not in entries:
            fault = f"its entry is missing or damaged. {_RETRAIN}"
        elif record.id not in indexed:
            fault = f"it is not in the index. {_RETRAIN}"
        else:
            continue
        latest = store.references.find(record.info.name)
        if latest and latest.id == record.id:  # else it was removed or replaced during the check
            yield f"{record.info.name!r}: {fault}"
