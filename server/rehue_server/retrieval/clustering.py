"""Training a vocabulary: the codec by principal components, the tree by hierarchical k-means."""

from collections.abc import Iterable
from itertools import islice

import faiss
import numpy as np

from rehue_server.retrieval.entry import MIN_FEATURES, REFERENCE_FEATURES, REFERENCE_SIDE, reference_features
from rehue_server.retrieval.tree import Tree, to_substeps
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_shared.arrays import Floats, Integers
from rehue_shared.choices import FeatureKind
from rehue_shared.codec import Codec
from rehue_shared.codec.descriptors import COEFFICIENTS
from rehue_shared.errors import TooFewFeaturesError
from rehue_shared.images import Source

SAMPLE_IMAGES = 10_000  # read no further than this: it bounds training to about 1 GB and a few minutes
_CODEC_IMAGES = 500  # enough for a covariance and four small tables
_POSTINGS_PER_WORD = 60  # shorter lists are quicker to scan, but a feature then more often lands on the wrong word
_SAMPLES_PER_WORD = 12  # with fewer, a center follows the accidents of the sample
_LEAVES = 64  # under each node of the level above: the widest that is still cheap to search for each feature
_ROUNDS = 10  # of k-means
_MOST_SAMPLES = 2**18  # in one k-means: more move its centers little


def train_vocabulary(images: Iterable[Source], *, kind: FeatureKind, references: int, seed: int) -> Vocabulary:
    """Train on a random sample of a library's images, with as many words as suit that many `references`."""
    found = (reference_features(image.preview(REFERENCE_SIDE), kind) for image in islice(images, SAMPLE_IMAGES))
    descriptors = (features.descriptors for features in found)
    first = list(islice(descriptors, _CODEC_IMAGES))
    if sum(map(len, first)) < MIN_FEATURES:
        raise TooFewFeaturesError(f"The images have too few {kind.upper()} features to train on. Add more references.")
    codec = Codec.fit(np.concatenate(first), kind)
    coefficients = np.concatenate([*map(codec.transform, first), *map(codec.transform, descriptors)])
    return Vocabulary(codec, train_tree(coefficients, references=references, seed=seed))


def train_tree(coefficients: Floats, *, references: int, seed: int) -> Tree:
    """Cluster (n, COEFFICIENTS) float32 samples, then each cluster again."""
    words = min(references * REFERENCE_FEATURES / _POSTINGS_PER_WORD, len(coefficients) / _SAMPLES_PER_WORD)
    bits = max(2, round(np.log2(max(words, 1))))
    leaves = min(_LEAVES, 2 ** (bits // 2))
    top, nearest = _cluster(coefficients, 2**bits // leaves, seed)
    groups = np.split(np.argsort(nearest, kind="stable"), np.cumsum(np.bincount(nearest, minlength=len(top)))[:-1])
    members = (coefficients[group] if len(group) else top[[node]] for node, group in enumerate(groups))
    below = [_cluster(samples, leaves, seed)[0] for samples in members]
    return Tree((to_substeps(top[None]), to_substeps(np.stack(below))))


def _cluster(samples: Floats, count: int, seed: int) -> tuple[Floats, Integers]:
    """Return `count` centers and the nearest one to each sample. Spare centers lie where no feature comes."""
    if len(samples) <= count:
        return np.vstack([samples, np.full((count - len(samples), COEFFICIENTS), np.inf)]), np.arange(len(samples))
    limits = {"min_points_per_centroid": 1, "max_points_per_centroid": min(256, _MOST_SAMPLES // count)}
    means = faiss.Kmeans(COEFFICIENTS, count, niter=_ROUNDS, seed=seed, **limits)
    means.train(samples)
    return np.asarray(means.centroids), means.assign(samples)[1]
