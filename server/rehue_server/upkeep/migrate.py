"""Copies a library between stores: references with their entries and fields, the vocabulary, tokens and styles.

The copy is marked until it has been read back and found equal. A marked copy serves nothing, takes no references,
and is the only kind of library that a migration will change.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rehue_server.store import Store
from rehue_server.store.contract import Record, Reference, all_records
from rehue_server.store.entries import NO_ENTRY, pack_entry
from rehue_server.store.index.manifest import KIND, Build
from rehue_server.store.store import VOCABULARY
from rehue_server.upkeep.batches import Progress, in_batches, silent
from rehue_server.upkeep.recovery import manifest_is_sound, surviving_build
from rehue_shared.errors import EmptyLibraryError, NameTakenError, StorageError, UnavailableError
from rehue_shared.fields import fields_json
from rehue_shared.limits import MAX_PAGE

_PASSES = 4  # each copies what changed during the one before


@dataclass(frozen=True)
class Migrated:
    """How many references and documents the copy holds, and how many references this run had to copy."""

    references: int
    copied: int
    documents: int


def migrate(source: Store, target: Store, progress: Progress | None = None) -> Migrated:
    """Make `target` a verified copy of `source`, which is only read. Run it again to go on after an interruption.

    What is damaged in the source is so in the copy, and does not hold up the rest: `check` tells of it.
    """
    progress = progress or silent
    build = _build_of(source)
    held = target.manifests.read()  # a copy's build bears the name of the source's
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
    target.manifests.change(lambda manifest: manifest.changed(migrating=False))
    return Migrated(target.references.count(), copied, len(_document_keys(target)))


def _build_of(source: Store) -> Build:
    if not manifest_is_sound(source):
        return surviving_build(source)
    if source.whole_manifest().current is None and not _document_keys(source):
        raise EmptyLibraryError(
            "There is no library to copy. Check REHUE_DATA, REHUE_OPENSEARCH_URL and the direction."
        )
    if source.manifests.read().current is None:  # a library of tokens and styles alone
        source.vocabularies()
    return source.manifests.read().builds[0]


def _begin(source: Store, target: Store, build: Build) -> None:
    if target.references.count() or _document_keys(target):
        raise NameTakenError(
            "The target already holds a library, which a copy would overwrite. "
            "Choose an empty folder or another REHUE_OPENSEARCH_PREFIX."
        )
    if vocabulary := source.documents.get(VOCABULARY, build.vocabulary):
        target.documents.put(VOCABULARY, build.vocabulary, vocabulary.value)
    fresh = build.changed(segments=(), tail=(), dead=())
    target.manifests.change(lambda old: old.changed(current=fresh, staged=None, retraining=None, migrating=True))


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


def _listing(store: Store) -> dict[str, tuple[str, str]]:
    infos = (record.info for record in all_records(store.references))
    return {info.name: (info.sha256, fields_json(info.fields)) for info in infos}


def _copy_references(source: Store, target: Store, build: Build, progress: Progress) -> int:
    held = {record.info.name: record.info for record in all_records(target.references)}
    records = list(all_records(source.references))
    for name in held.keys() - {record.info.name for record in records}:
        target.remove(name)
    missing = [
        each for each in records if each.info.name not in held or held[each.info.name].sha256 != each.info.sha256
    ]
    for batch in in_batches(missing, "Copying", len(missing), progress):
        target.put(list(_read(source, build, batch)), replace=True)
    with_fields = [each.info for each in records if each.info.fields or each.info.name in held]
    for start in range(0, len(with_fields), MAX_PAGE):
        target.references.put_fields({info.name: info.fields for info in with_fields[start : start + MAX_PAGE]})
    return len(missing)


def _read(store: Store, build: Build, records: Sequence[Record]) -> Iterator[Reference]:
    """Yield the references of these records, but for those that were removed since they were listed."""
    ids = [record.id for record in records]
    images, entries = store.references.images(ids), store.references.entries(build.name, ids)
    for record in records:
        if record.id not in images or record.id not in entries:
            if store.manifests.current_name() not in (build.name, None):
                raise UnavailableError("The library was retrained during the copy. Start again, into an empty target.")
            if store.references.find(record.info.name) != record:
                continue
        entry = entries.get(record.id, NO_ENTRY)
        info = record.info.model_copy(update={"features": len(entry.words)})
        yield Reference(info, images.get(record.id, b""), {build.vocabulary: entry})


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
