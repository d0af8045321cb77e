"""Learn the paper's model: a ranking SVM over degraded < low-quality < retrieved good photos (its equation 3).

At the paper's size the pairs would fill 15 GB, and four times that in the second formulation. So they are made a few
hundred at a time, and stochastic gradient descent on the SVM's objective sees each once.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import SGDClassifier

from rehue_server.enhance.paper.degradation import degrade, dull
from rehue_server.enhance.paper.features import FEATURES, predict_features
from rehue_server.enhance.paper.formulation import METHODS, constraints, score
from rehue_server.enhance.paper.neighbors import NEIGHBORS, nearest, to_vectors
from rehue_server.enhance.paper.ranker import Ranker
from rehue_server.enhance.paper.steering import levels
from rehue_shared.arrays import Floats, Integers
from rehue_shared.choices import Method
from rehue_shared.color import to_bytes, to_floats
from rehue_shared.signature.paper import PaperSignature

_PENALTY = 0.05  # on the weights' length. Less fits the training photos better, and other photos worse
_VISITS = 5  # to each low-quality photo, with new neighbors and a new dulling each time
_STEPS = (600, 12_000)  # the fewest and most visits in all, unless there are more photos than that
_PAIRS = 14  # of a photo's 100 neighbors at each visit. More would drown its 8 degraded versions
_CHUNK = 16  # visits whose pairs are held at once


@dataclass(frozen=True)
class _Poor:
    """A photo of the middle level, with the rows of the good photos that it retrieves."""

    signature: PaperSignature
    neighbors: Integers
    to_dull: bool


def train_ranker(
    good: Sequence[PaperSignature],
    low: Sequence[PaperSignature] = (),
    *,
    seed: int = 0,
    three_levels: bool = True,
    progress: Callable[[float], None] = lambda _share: None,
) -> Ranker:
    """Train both formulations. Without `low` photos, dulled good ones stand in, each ranked below others only.

    `three_levels=False` leaves out the degraded versions, which is the paper's ablation.
    """
    random = np.random.default_rng(seed)
    descriptors = np.stack([photo.descriptors for photo in good])
    features = np.empty((len(good), FEATURES), np.float32)
    for row, photo in enumerate(good):
        features[row] = predict_features(photo, photo.samples[None])[0]
    poor = _middle_level(good, low, to_vectors(descriptors))

    steps = max(int(np.clip(_VISITS * max(len(good), len(poor)), *_STEPS)), len(poor))
    visits = np.resize(random.permutation(len(poor)), steps)
    machines = {method: _machine(seed) for method in METHODS}
    for start in range(0, steps, _CHUNK):
        chunk = (poor[index] for index in visits[start : start + _CHUNK])
        differences = np.vstack([pairs for photo in chunk for pairs in _pairs(photo, features, random, three_levels)])
        # A ranking SVM is a classifier of differences. It wants two classes, so every other pair is turned around.
        signs = np.resize([1, -1], len(differences))
        differences[1::2] *= -1
        for method, machine in machines.items():
            rows = constraints(differences, method)
            machine.partial_fit(rows, signs.repeat(len(rows) // len(signs)), classes=[-1, 1])
        progress(start / steps)

    weights = {method: machine.coef_[0].astype(np.float32) for method, machine in machines.items()}
    return Ranker(
        descriptors=descriptors,
        levels=np.vstack([levels(to_floats(photo.samples)[None]) for photo in good]),
        weights_3176=weights[Method.PAPER_3176],
        weights_2744=weights[Method.PAPER_2744],
        scores_3176=score(features, weights[Method.PAPER_3176], Method.PAPER_3176),
        scores_2744=score(features, weights[Method.PAPER_2744], Method.PAPER_2744),
    )


def _middle_level(good: Sequence[PaperSignature], low: Sequence[PaperSignature], vectors: Floats) -> list[_Poor]:
    if low:
        found = nearest(to_vectors(np.stack([photo.descriptors for photo in low])), vectors)
        return [_Poor(photo, rows, to_dull=False) for photo, rows in zip(low, found, strict=True)]
    # Auto-enhancing undoes most of a dulling, so a dulled photo retrieves what its source does, bar that source.
    found = nearest(vectors, vectors, NEIGHBORS + 1)
    return [_Poor(good[row], rows[rows != row][:NEIGHBORS], to_dull=True) for row, rows in enumerate(found)]


def _pairs(photo: _Poor, good: Floats, random: np.random.Generator, three_levels: bool) -> Iterator[Floats]:
    """Yield differences of features, better minus worse, for one visit to a low-quality photo."""
    colors = to_floats(photo.signature.samples)
    if photo.to_dull:
        colors = dull(colors, random)
    versions = predict_features(photo.signature, to_bytes(np.vstack([colors[None], degrade(colors)])))
    yield good[random.choice(photo.neighbors, _PAIRS)] - versions[0]
    if three_levels:
        yield versions[0] - versions[1:]


def _machine(seed: int) -> SGDClassifier:
    return SGDClassifier(loss="hinge", alpha=_PENALTY, fit_intercept=False, random_state=seed)
