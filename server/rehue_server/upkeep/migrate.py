"""Copies a library from one store to another: references with their entries, the vocabulary, tokens and styles.

The copy is marked until it has been read back and found equal. A marked copy serves nothing, takes no references,
and is the only kind of library that a migration will change.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rehue_server.store import Store
from rehue_server.store.contract import Record, Reference, all_records
from rehue_server.store.entries import pack_entry
from rehue_server.store.index.manifest import KIND, Edition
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
    edition = _edition_of(source)
    _begin(source, target, edition)
    copied = 0
    for _ in range(_PASSES):
        _copy_documents(source, target)
        copied += _copy_references(source, target, edition, progress)
        if _listing(source) == _listing(target) and _documents(source) == _documents(target):
            break
    else:
        raise UnavailableError("The library keeps changing. Stop the writes to it, and run `migrate` again to finish.")
    target.merger.settle(wait=True)
    _verify(source, target, edition, progress)
    target.catalog.change(lambda manifest: manifest.but(migrating=False))
    return Migrated(target.references.count(), copied, len(_document_keys(target)))


def _edition_of(source: Store) -> Edition:
    if source.whole_manifest().current is None and not _document_keys(source):
        raise EmptyLibraryError(
            "There is no library to copy. Check REHUE_DATA, REHUE_OPENSEARCH_URL and the direction."
        )
    source.vocabularies()  # a library of tokens and styles alone has none yet
    return source.catalog.read().editions[0]


def _begin(source: Store, target: Store, edition: Edition) -> None:
    """The copy's edition takes the name of the source's, by which a later run knows it."""
    manifest = target.catalog.read()
    if manifest.migrating and manifest.edition(edition.name):
        return
    if target.references.count() or _document_keys(target):
        raise NameTakenError(
            "The target already holds a library, which a copy would overwrite. "
            "Choose an empty folder or another REHUE_OPENSEARCH_PREFIX."
        )
    fresh = target.new_edition(source.vocabulary(edition)).but(name=edition.name)
    target.catalog.change(lambda old: old.but(current=fresh, staged=None, retraining=None, migrating=True))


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


def _copy_references(source: Store, target: Store, edition: Edition, progress: Progress) -> int:
    held = _listing(target)
    missing = [
        record for record in all_records(source.references) if held.pop(record.info.name, None) != record.info.sha256
    ]
    for name in held:
        target.remove(name)
    for batch in in_batches(missing, "Copying", len(missing), progress):
        target.put(list(_read(source, edition, batch)), replace=True)
    return len(missing)


def _read(store: Store, edition: Edition, records: Sequence[Record]) -> Iterator[Reference]:
    """Yield the references of these records, but for those that were removed since they were listed."""
    ids = [record.id for record in records]
    images, entries = store.references.images(ids), store.references.entries(edition.name, ids)
    for record in records:
        if record.id in images and record.id in entries:
            yield Reference(record.info, images[record.id], {edition.vocabulary: entries[record.id]})
        elif store.references.find(record.info.name) == record:
            raise StorageError(f"{record.info.name!r} cannot be read whole. Was it retrained? Run: rehue-server check")


def _verify(source: Store, target: Store, edition: Edition, progress: Progress) -> None:
    target.merger.repair()
    indexed = target.merger.live(edition.name)
    originals = {record.info.name: record for record in all_records(source.references)}
    for batch in in_batches(all_records(target.references), "Verifying", len(originals), progress):
        twins = [originals[record.info.name] for record in batch if record.info.name in originals]
        wanted = {_content(reference) for reference in _read(source, edition, twins)}
        sound = {_content(copy) for copy in _read(target, edition, [r for r in batch if r.id in indexed])} & wanted
        names = {content[0] for content in sound}
        if wrong := [record.info.name for record in batch if record.info.name not in names]:
            for name in wrong:
                target.remove(name)
            raise StorageError(f"The copy of {wrong[0]!r} differs from the original. Run `migrate` again.")


def _content(reference: Reference) -> tuple[object, ...]:
    [entry] = reference.entries.values()
    return reference.info.name, reference.info, reference.image, pack_entry(entry)
