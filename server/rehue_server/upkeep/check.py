"""Verifies a library from its files up, and mends what can be derived again."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rehue_server.retrieval.vocabulary import Vocabulary, default_vocabulary
from rehue_server.store import Store
from rehue_server.store.contract import Record, all_records
from rehue_server.store.entries import make_entry_leniently
from rehue_server.store.index.manifest import Build, Manifest
from rehue_server.store.store import VOCABULARY
from rehue_server.styles.storage import style_faults
from rehue_server.tokens import Tokens
from rehue_server.upkeep.batches import Progress, in_batches, silent
from rehue_server.upkeep.recovery import manifest_is_sound, surviving_build
from rehue_shared.errors import CodecMismatchError, ImageError, StorageError
from rehue_shared.images import open_image

_RETRAIN = "Run: rehue-server retrain"
_TOO_PLAIN = "it has too few features to be matched."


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
    repaired, notes = list[str](), list[str]()
    try:
        for line in _repair(store):
            repaired.append(line)
    except StorageError as error:  # a full or read-only folder can still be verified
        notes.append(f"It could not be repaired or tidied. {error}")
        if not manifest_is_sound(store) or store.merger.damaged():
            return Report(0, repaired, notes, ["The index is damaged. `rehue-server backup` makes a sound copy."])
    problems += _token_faults(store) + style_faults(store.documents)
    manifest = store.manifests.read()
    if manifest.staged:
        notes.append("A retraining is under way or was interrupted. `rehue-server retrain` ends it.")
    if manifest.migrating:
        problems.append("The library is an unfinished copy. Run `rehue-server migrate` again.")
    records = list(all_records(store.references))
    if build := manifest.current:
        if not (vocabulary := store.stored_vocabulary(build.vocabulary)):
            problems.append(f"The vocabulary is missing or damaged. {_RETRAIN}")
        indexed = store.merger.live(build.name)
        for batch in in_batches(records, "Checking", len(records), progress or silent):
            for name, fault in _faults(store, build, vocabulary, batch, indexed):
                (notes if fault == _TOO_PLAIN else problems).append(f"{name!r}: {fault}")
        if not store.manifests.read().build(build.name):
            raise CodecMismatchError("The library was retrained during the check. Run it again.")
    return Report(len(records), repaired, notes, problems)


def _repair(store: Store) -> Iterator[str]:
    """Make again what can be derived, delete what interrupted work has left, and tell of each repair."""
    if not manifest_is_sound(store):  # before any sweep, which deletes what the manifest does not lead to
        store.manifests.replace(Manifest(current=surviving_build(store)))
        store.merger.settle(wait=True)
        yield "The manifest was damaged, and was made again."
    for name in store.merger.repair():
        yield f"Segment {name} of the index was damaged, and was made again."
    build, shipped = store.manifests.read().current, default_vocabulary()
    if build and build.vocabulary == shipped.fingerprint and not store.stored_vocabulary(build.vocabulary):
        store.documents.put(VOCABULARY, build.vocabulary, shipped.to_bytes())
        yield "The vocabulary was damaged, and was copied again from the shipped one."
    store.sweep()


def _token_faults(store: Store) -> list[str]:
    try:
        Tokens(store.documents).in_force()
    except StorageError as error:
        return [str(error)]
    return []


def _faults(
    store: Store, build: Build, vocabulary: Vocabulary | None, records: Sequence[Record], indexed: set[int]
) -> Iterator[tuple[str, str]]:
    """Yield the name of each reference that cannot be exported or matched, and why."""
    ids = [record.id for record in records]
    images, entries = store.references.images(ids), store.references.entries(build.name, ids)
    for record in records:
        image, entry = images.get(record.id, b""), entries.get(record.id)
        is_empty = entry is not None and not len(entry.words)  # which is also what a migration makes of a damaged one
        if hashlib.sha256(image).hexdigest() != record.info.sha256:
            fault = "its file is missing or damaged. Add the original file again."
        elif is_empty and vocabulary and _is_too_plain(image, vocabulary):
            fault = _TOO_PLAIN
        elif entry is None or is_empty:
            fault = f"its entry is missing or damaged. {_RETRAIN}"
        elif record.id not in indexed:
            fault = f"it is not in the index. {_RETRAIN}"
        else:
            continue
        latest = store.references.find(record.info.name)
        if latest and latest.id == record.id:  # else it was removed or replaced during the check
            yield record.info.name, fault


def _is_too_plain(image: bytes, vocabulary: Vocabulary) -> bool:
    try:
        return not len(make_entry_leniently(open_image(image), vocabulary).words)
    except ImageError:  # an earlier release could read it; a retraining finds no features in it either
        return True
