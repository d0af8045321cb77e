"""Makes codec, tree and index anew from the stored images, while the library goes on serving.

The new index is built as a staged build beside the current one. From the moment it is staged, every add and removal
goes to both, so one pass over the older references completes it, and one change of the manifest puts it in place.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from rehue_server.retrieval.clustering import SAMPLE_IMAGES, train_vocabulary
from rehue_server.retrieval.entry import REFERENCE_SIDE, Entry
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_server.store import Store
from rehue_server.store.contract import all_records
from rehue_server.store.entries import NO_ENTRY, make_entry_leniently
from rehue_server.store.index.manifest import Build, Manifest, fresh_name
from rehue_server.store.store import VOCABULARY
from rehue_server.upkeep.batches import Progress, silent
from rehue_shared.choices import FeatureKind
from rehue_shared.cores import cores
from rehue_shared.errors import EmptyLibraryError, ImageError, UnavailableError
from rehue_shared.images import Source, open_image

SEED = 0
_BATCH = 64  # references described between two commits: work lost to an interruption against commits


@dataclass(frozen=True)
class Retrained:
    """The library after a retraining. `too_plain` names the references that the new features cannot find."""

    references: int
    words: int
    kind: FeatureKind
    too_plain: list[str]


def retrain(store: Store, kind: FeatureKind | None = None, progress: Progress | None = None) -> Retrained:
    """Retrain with `kind`, or else with the kind in use. A run that was interrupted is taken up where it stopped."""
    progress, run = progress or silent, fresh_name()
    store.merger.repair()
    manifest = store.whole_manifest()
    if manifest.current is None or not store.references.count():
        raise EmptyLibraryError("The library is empty, so there is nothing to train on. Add references first.")
    staged = manifest.staged
    if staged and kind in (None, staged.kind):
        store.manifests.change(_if_run(manifest.retraining, lambda latest: latest.changed(retraining=run)))
    else:
        staged = store.new_build(_train(store, kind or manifest.current.kind, progress))
        store.manifests.change(
            _if_run(manifest.retraining, lambda latest: latest.changed(staged=staged, retraining=run))
        )
    vocabulary = store.vocabulary(staged)
    _fill(store, staged, run, progress)
    store.merger.settle(wait=True)
    store.manifests.change(
        _if_run(run, lambda latest: latest.changed(current=latest.staged, staged=None, retraining=None))
    )
    store.sweep()
    for fingerprint in {build.vocabulary for build in manifest.builds} - {staged.vocabulary}:
        store.documents.delete(VOCABULARY, fingerprint)
    counts = {record.info.name: record.info.features for record in all_records(store.references)}
    return Retrained(len(counts), vocabulary.words, staged.kind, [name for name in counts if not counts[name]])


def _if_run(run: str | None, change: Callable[[Manifest], Manifest]) -> Callable[[Manifest], Manifest]:
    def guarded(manifest: Manifest) -> Manifest:
        if manifest.retraining != run:
            raise UnavailableError("This retraining was overtaken by another, or lost its work. Run it again.")
        return change(manifest)

    return guarded


def _train(store: Store, kind: FeatureKind, progress: Progress) -> Vocabulary:
    ids = [record.id for record in all_records(store.references)]
    sample = random.Random(SEED).sample(ids, min(len(ids), SAMPLE_IMAGES))

    def sources() -> Iterator[Source]:
        for done, id_ in enumerate(sample, 1):
            if source := _stored_source(store, id_):
                yield source
            progress("Training", done, len(sample))

    return train_vocabulary(sources(), kind=kind, references=len(ids), seed=SEED)


def _fill(store: Store, staged: Build, run: str, progress: Progress) -> None:
    # The manifest knows of adds that have no name yet; the names make up for whatever a damaged index has lost.
    wanted = {record.id for record in all_records(store.references)}
    wanted.update(*(store.merger.live(build.name) for build in store.manifests.read().builds))
    wanted -= store.merger.live(staged.name)
    latest = store.manifests.read().build(staged.name) or staged
    missing = sorted(wanted.difference(latest.dead))
    describe = partial(_describe_stored, store, store.vocabulary(staged))
    with ThreadPoolExecutor(cores()) as pool:
        for start in range(0, len(missing), _BATCH):
            ids = missing[start : start + _BATCH]
            store.references.put_entries(staged.name, dict(zip(ids, pool.map(describe, ids), strict=True)))
            store.manifests.change(_if_run(run, partial(_entered, staged.name, ids)))
            store.merge_soon()
            progress("Indexing", start + len(ids), len(missing))


def _entered(staged: str, ids: Sequence[int], manifest: Manifest) -> Manifest:
    return manifest.with_build(staged, lambda build: build.changed(tail=(*build.tail, *ids)))


def _describe_stored(store: Store, vocabulary: Vocabulary, id_: int) -> Entry:
    source = _stored_source(store, id_)
    return make_entry_leniently(source, vocabulary) if source else NO_ENTRY


def _stored_source(store: Store, id_: int) -> Source | None:
    """Return None for a reference that was removed meanwhile, or whose file is damaged: `check` reports those."""
    try:
        source = open_image(store.references.images([id_]).get(id_, b""))
        source.preview(REFERENCE_SIDE)
    except ImageError:
        return None
    return source
