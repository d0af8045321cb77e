"""Copies a library from one store to another: references with their entries, the vocabulary, tokens and styles.

The copy is marked until it has been read back and found equal. A marked copy serves nothing, takes no references,
and is the only kind of library that a migration will change.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rehue_server.store import Store
from rehue_server.store.contract import Record, Reference, all_records
from rehue_server.store.entries import pack_entry
from rehue_server.store.index.manifest import KIND, Build
from rehue_server.store.store import VOCABULARY
from rehue_server.upkeep.batches import Progress, in_batches, silent
from rehue_shared.errors import EmptyLibraryError, NameTakenError, StorageError, UnavailableError

_PASSES = 4  # each copies what changed during the one before


@dataclass(frozen=True)
class Migrated:
    """How many references and documents the copy holds, and how many references this run had to copy."""

    references: int
    copied: int
    documents: int


def migrate(source: Store, target: Store, progress: Progress | None = None) -> Migrated:
    """Make `target` a verified copy of `source`, which is only read. Run it again to go on after an interruption."""
    progress = progress or silent
    build = _build_of(source)
    held = target.catalog.read()  # a copy's build bears the name of the source's
    if held.build(build.name) and not held.migrating and _lists_agree(source, target):
        copied, wrong = 0, _wrong_copies(source, target, build, progress)
    else:
        if not (held.build(build.name) and held.migrating):
            _begin(source, target, build)
        copied, wrong = _catch_up(source, target, build, progress), _wrong_copies(source, target, build, progress)
        for name in wrong:
            target.remove(name)  # so that the next run copies it again
    if wrong:
        raise StorageError(f"The copy of {wrong[0]!r} differs from the original. Run `migrate` again.")
    target.catalog.change(lambda manifest: manifest.but(migrating=False))
    return Migrated(target.references.count(), copied, len(_document_keys(target)))


def _build_of(source: Store) -> Build:
    if source.whole_manifest().current is None and not _document_keys(source):
        raise EmptyLibraryError(
            "There is no library to copy. Check REHUE_DATA, REHUE_OPENSEARCH_URL and the direction."
        )
    source.vocabularies()  # a library of tokens and styles alone has none yet
    return source.catalog.read().builds[0]


def _begin(source: Store, target: Store, build: Build) -> None:
    if target.references.count() or _document_keys(target):
        raise NameTakenError(
            "The target already holds a library, which a copy would overwrite. "
            "Choose an empty folder or another REHUE_OPENSEARCH_PREFIX."
        )
    fresh = target.new_build(source.vocabulary(build)).but(name=build.name)
    target.catalog.change(lambda old: old.but(current=fresh, staged=None, retraining=None, migrating=True))


def _catch_up(source: Store, target: Store, build: Build, progress: Progress) -> int:
    copied = 0
    for _ in range(_PASSES):
        _copy_documents(source, target)
        copied += _copy_references(source, target, build, progress)
        if _lists_agree(source, target):
            return copied
    raise UnavailableError("The library keeps changing. Stop the writes to it, and run the command again.")


def _lists_agree(source: Store, target: Store) -> bool:
    return _listing(source) == _listing(target) and _documents(source) == _documents(target)


def _document_keys(store: Store) -> set[tuple[str, str]]:
    kinds = set(store.documents.kinds()) - {KIND, VOCABULARY}
    return {(kind, key) for kind in kinds for key in store.documents.keys(kind)}


def _documents(store: Store) -> dict[tuple[str, str], bytes]:
    found = ((key, store.documents.get(*key)) for key in _document_keys(store))
    return {key: hashlib.sha256(stored.value).digest() for key, stored in found if stored}


def _copy_documents(source: Store, target: Store) -> None:
    wanted, held = _documents(source), _documents(target)
    for key in held.keys() - wanted.keys():
        target.documents.delete(*key)
    for key, _ in wanted.items() - held.items():
        if stored := source.documents.get(*key):
            target.documents.put(*key, stored.value)


def _listing(store: Store) -> dict[str, str]:
    return {record.info.name: record.info.sha256 for record in all_records(store.references)}


def _copy_references(source: Store, target: Store, build: Build, progress: Progress) -> int:
    held = _listing(target)
    missing = [
        record for record in all_records(source.references) if held.pop(record.info.name, None) != record.info.sha256
    ]
    for name in held:
        target.remove(name)
    for batch in in_batches(missing, "Copying", len(missing), progress):
        target.put(list(_read(source, build, batch)), replace=True)
    return len(missing)


def _read(store: Store, build: Build, records: Sequence[Record]) -> Iterator[Reference]:
    """Yield the references of these records, but for those that were removed since they were listed."""
    ids = [record.id for record in records]
    images, entries = store.references.images(ids), store.references.entries(build.name, ids)
    for record in records:
        if record.id in images and record.id in entries:
            yield Reference(record.info, images[record.id], {build.vocabulary: entries[record.id]})
        elif store.references.find(record.info.name) == record:
            raise StorageError(f"{record.info.name!r} cannot be read whole: it is damaged, or a retraining has ended.")


def _wrong_copies(source: Store, target: Store, build: Build, progress: Progress) -> list[str]:
    """Read the copy back, and name the references that are not indexed there, or differ by as much as a byte."""
    target.merger.settle(wait=True)
    target.merger.repair()
    wrong, indexed = [], target.merger.live(build.name)
    originals = {record.info.name: record for record in all_records(source.references)}
    for batch in in_batches(all_records(target.references), "Verifying", len(originals), progress):
        names = [record.info.name for record in batch]
        wanted = _contents(_read(source, build, [originals[name] for name in names if name in originals]))
        found = _contents(_read(target, build, [record for record in batch if record.id in indexed]))
        wrong += [name for name in names if name not in found or found[name] != wanted.get(name)]
    return wrong


def _contents(references: Iterable[Reference]) -> dict[str, object]:
    return {each.info.name: (each.info, each.image, *map(pack_entry, each.entries.values())) for each in references}
