"""Made-up references, for libraries larger than the data. They exist as features only, with no picture.

Each is a collage: four quadrants' features, from four real references, with noise on the descriptors. Words are then
as crowded as real pictures would make them, and lettering keeps the arrangement that makes it a false candidate.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rehue_server.retrieval.entry import Entry, StoredFeatures, index_features, read_features
from rehue_server.retrieval.keypoints import Keypoints
from rehue_server.retrieval.vocabulary import Vocabulary

NOISE = 0.3  # share of a coefficient's deviation: about as far as two views of one point lie apart


def made_up_features(donors: Sequence[bytes], count: int, *, seed: int) -> Iterator[StoredFeatures]:
    """Yield `count` collages of real entries' `features`. Give distractors, so that no photo's object is among them."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        parts = [
            _quadrant(read_features(donors[donor]), quadrant)
            for quadrant, donor in enumerate(random.integers(len(donors), size=4))
        ]
        places, frames, coefficients, colors = map(np.concatenate, zip(*parts, strict=True))
        noise = random.standard_normal(coefficients.shape, np.float32) * coefficients.std(axis=0)
        coefficients = (1 - NOISE**2) ** 0.5 * coefficients + NOISE * noise
        yield StoredFeatures(1.0, Keypoints(places, frames), coefficients, colors)


def made_up_entries(donors: Sequence[Entry], count: int, vocabulary: Vocabulary, *, seed: int) -> Iterator[Entry]:
    """Yield `count` entries. The vocabulary's codec must be that of the donors, whose swatches are borrowed."""
    for number, features in enumerate(made_up_features([donor.features for donor in donors], count, seed=seed)):
        yield index_features(features, swatch=donors[number % len(donors)].swatch, vocabulary=vocabulary)


def _quadrant(donor: StoredFeatures, quadrant: int) -> tuple[np.ndarray, ...]:
    """Cut at the medians, so that each quadrant has about a quarter of the features, and none is empty."""
    places = donor.keypoints.places
    side = np.array_split(np.argsort(places.real), 2)[quadrant % 2]
    rows = np.array_split(side[np.argsort(places[side].imag)], 2)[quadrant // 2]
    return places[rows], donor.keypoints.frames[rows], donor.coefficients[rows], donor.colors[rows]
