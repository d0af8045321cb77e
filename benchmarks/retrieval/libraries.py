"""Libraries of other sizes and kinds, made from the real one and kept in the work folder. A build can resume."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from benchmarks.distractors import made_up_features
from rehue_server.library import Library
from rehue_server.retrieval.clustering import SAMPLE_IMAGES, train_tree, train_vocabulary
from rehue_server.retrieval.entry import Entry, StoredFeatures, index_features, read_features
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_server.store import Store, open_store
from rehue_server.store.contract import Reference, all_records
from rehue_shared.choices import FeatureKind
from rehue_shared.errors import TooFewFeaturesError
from rehue_shared.images import open_image
from rehue_shared.wire.documents import ReferenceInfo

_BATCH = 1024


def entries_of(store: Store) -> dict[int, tuple[str, Entry]]:
    """Return every reference's name and entry by id, those of the photos' objects first."""
    records = sorted(all_records(store.references), key=lambda record: is_distractor(record.info.name))
    entries = store.references.entries(store.manifests.read().builds[0].name, [record.id for record in records])
    return {record.id: (record.info.name, entries[record.id]) for record in records}


def is_distractor(name: str) -> bool:
    """Whether a reference is there only to fill the library."""
    return not name.startswith("references/")


def smaller(folder: Path, named: Sequence[tuple[str, Entry]], vocabulary: Vocabulary) -> Store:
    """Open a library of some entries."""
    return _kept(folder, lambda store: _fill(store, named, vocabulary))


def larger(folder: Path, named: Sequence[tuple[str, Entry]], vocabulary: Vocabulary, size: int) -> Store:
    """Open a library that is filled up with made-up references, under a tree trained for it as `retrain` does."""
    donors = [entry for name, entry in named if is_distractor(name)]
    features = [donor.features for donor in donors]

    def retrain() -> Vocabulary:
        real = len(donors) * SAMPLE_IMAGES // size
        sample = chain(map(read_features, features[:real]), made_up_features(features, SAMPLE_IMAGES - real, seed=0))
        coefficients = np.concatenate([each.coefficients for each in sample])
        return Vocabulary(vocabulary.codec, train_tree(coefficients, references=size, seed=0))

    def described() -> Iterator[tuple[str, StoredFeatures, bytes]]:
        for name, entry in named:
            yield name, read_features(entry.features), entry.swatch
        for number, made in enumerate(made_up_features(features, size - len(named), seed=0)):
            yield f"made-up/{number}", made, donors[number % len(donors)].swatch

    def build(store: Store) -> None:
        done = store.references.count()
        retrained = store.index().vocabulary if done else retrain()
        entries = (
            (name, index_features(each, swatch=swatch, vocabulary=retrained))
            for name, each, swatch in islice(described(), done, None)
        )
        _fill(store, entries, retrained)

    return _kept(folder, build)


def trained_on(folder: Path, references: Sequence[Path], distractors: Sequence[Path], kind: FeatureKind) -> Store:
    """Open a library of image files, under a vocabulary that is trained on its distractors."""

    def build(store: Store) -> None:
        size = len(references) + len(distractors)
        store.adopt(train_vocabulary(map(open_image, distractors), kind=kind, references=size, seed=0))
        for path in [*references, *distractors]:
            with suppress(TooFewFeaturesError):
                Library(store).add(f"{path.parent.name}/{path.name}", path.read_bytes())

    return _kept(folder, build)


def _kept(folder: Path, build: Callable[[Store], None]) -> Store:
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        with open_store(unfinished) as store:
            build(store)
            store.merger.settle(wait=True)
        unfinished.rename(folder)
    return open_store(folder)


def _fill(store: Store, named: Iterable[tuple[str, Entry]], vocabulary: Vocabulary) -> None:
    store.adopt(vocabulary)
    references = (_without_picture(name, entry, vocabulary) for name, entry in named)
    while batch := list(islice(references, _BATCH)):
        store.put(batch)


def _without_picture(name: str, entry: Entry, vocabulary: Vocabulary) -> Reference:
    file = name.encode()
    sha256 = hashlib.sha256(file).hexdigest()
    info = ReferenceInfo(name=name, sha256=sha256, width=1, height=1, size=len(file), features=len(entry.words))
    return Reference(info, file, {vocabulary.fingerprint: entry})
