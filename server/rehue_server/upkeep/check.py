"""Verifies a library from its files up, and mends what can be derived again."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rehue_server.retrieval.vocabulary import default_vocabulary
from rehue_server.store import Store
from rehue_server.store.contract import Record, all_records
from rehue_server.store.index.manifest import Build, Manifest
from rehue_server.store.store import VOCABULARY
from rehue_server.styles.storage import style_faults
from rehue_server.tokens import Tokens
from rehue_server.upkeep.batches import Progress, in_batches, silent
from rehue_server.upkeep.recovery import manifest_is_sound, surviving_build
from rehue_shared.errors import CodecMismatchError, StorageError

_RETRAIN = "Run: rehue-server retrain"


@dataclass(frozen=True)
class Report:
    """What a check found. The library is sound if there are no `problems`."""

    references: int
    repaired: list[str]
    notes: list[str]
    problems: list[str]


def check(store: Store, progress: Progress | None = None) -> Report:
    """Read everything: the engine's structures, the manifest, each segment, file and entry, the tokens and styles."""
    if problems := store.references.audit():  # nothing should be written to a database that is damaged
        return Report(
            0, [], [], [*problems, "Go back to a backup, or let `rehue-server backup` save what can be read."]
        )
    repaired = []
    if not manifest_is_sound(store):  # before any sweep, which deletes what the manifest does not lead to
        store.manifests.replace(Manifest(current=surviving_build(store)))
        store.merger.settle(wait=True)
        repaired.append("The manifest was damaged, and was made again.")
    repaired += [f"Segment {name} of the index was damaged, and was made again." for name in store.merger.repair()]
    store.sweep()
    problems += _token_faults(store) + style_faults(store.documents)
    manifest = store.manifests.read()
    notes = ["A retraining is under way or was interrupted. `rehue-server retrain` ends it."] if manifest.staged else []
    if manifest.migrating:
        problems.append("The library is an unfinished copy. Run `rehue-server migrate` again.")
    records = list(all_records(store.references))
    if build := manifest.current:
        if not store.stored_vocabulary(build.vocabulary):
            if build.vocabulary == default_vocabulary().fingerprint:
                store.documents.put(VOCABULARY, build.vocabulary, default_vocabulary().to_bytes())
                repaired.append("The vocabulary was damaged, and was copied again from the shipped one.")
            else:
                problems.append(f"The vocabulary is missing or damaged. {_RETRAIN}")
        indexed = store.merger.live(build.name)
        for batch in in_batches(records, "Checking", len(records), progress or silent):
            problems += _faults(store, build, batch, indexed)
        if not store.manifests.read().build(build.name):
            raise CodecMismatchError("The library was retrained during the check. Run it again.")
    notes += [
        f"{record.info.name!r} has too few features to be matched." for record in records if not record.info.features
    ]
    return Report(len(records), repaired, notes, problems)


def _token_faults(store: Store) -> list[str]:
    try:
        Tokens(store.documents).in_force()
    except StorageError as error:
        return [str(error)]
    return []


def _faults(store: Store, build: Build, records: Sequence[Record], indexed: set[int]) -> Iterator[str]:
    ids = [record.id for record in records]
    images, entries = store.references.images(ids), store.references.entries(build.name, ids)
    for record in records:
        if hashlib.sha256(images.get(record.id, b"")).hexdigest() != record.info.sha256:
            fault = "its file is missing or damaged. Add the original file again."
        elif record.id not in entries:
            fault = f"its entry is missing or damaged. {_RETRAIN}"
        elif record.id not in indexed:
            fault = f"it is not in the index. {_RETRAIN}"
        else:
            continue
        latest = store.references.find(record.info.name)
        if latest and latest.id == record.id:  # else it was removed or replaced during the check
            yield f"{record.info.name!r}: {fault}"
