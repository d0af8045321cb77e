"""The shortlist: each feature of the photo votes for the references that have a feature like it."""

from dataclasses import dataclass

import numpy as np

from rehue_server.retrieval.codes import code_distances, code_keypoints, offset_bits
from rehue_server.retrieval.keypoints import Keypoints, agree
from rehue_server.retrieval.postings import Index
from rehue_shared.arrays import Bytes, Floats, Integers

FARTHEST = 30  # of 96 bits: codes that differ in more hardly ever show the same point, and dropping them saves time
WIDTH = 16.0  # in bits: how fast a vote weakens with the distance between codes
MOST_VOTES = 24  # of one reference's, the strongest, are checked against each other: that takes time by the square


@dataclass(frozen=True)
class Effort:
    """How hard one request is searched. More finds harder photos, in proportionally more time."""

    probes: int
    """Words looked up for each feature: a photo's feature often lands next to its reference's word."""
    beam: int
    """Branches of the tree followed to find them."""
    longlist: int
    """References whose votes are checked against each other."""


@dataclass(frozen=True)
class Votes:
    """Features of references that are like one of the photo's, one row each."""

    features: Integers
    """The photo's feature."""
    references: Integers
    weights: Floats
    keypoints: Bytes
    """(n, 4) the reference's feature, packed."""


def shortlist(photo: Keypoints, coefficients: Floats, index: Index, effort: Effort) -> tuple[Integers, Floats]:
    """Return the likeliest references, best first, and their scores."""
    references, scores = _tally(cast_votes(coefficients, index, effort), photo, effort.longlist)
    order = np.argsort(-scores, kind="stable")
    return references[order], scores[order]


def cast_votes(coefficients: Floats, index: Index, effort: Effort) -> Votes:
    """Look up the words near each feature, and weigh their postings by IDF and by the distance between codes."""
    tree = index.vocabulary.tree
    words = tree.nearest(coefficients, count=effort.probes, beam=effort.beam)
    postings = index.postings(words.ravel())
    bits = offset_bits(coefficients[:, None] - tree.centers(words))
    distances = code_distances(postings.codes, bits, postings.asked)
    near = np.flatnonzero(distances <= FARTHEST)
    asked = postings.asked.take(near)
    lengths = np.bincount(postings.asked)
    weights = np.log1p(index.size / lengths.take(asked)) * np.exp(-((distances.take(near) / WIDTH) ** 2))
    features = asked // words.shape[1]
    weights /= np.sqrt(np.bincount(features, weights).take(features))  # a feature that is like many says little
    return Votes(features, postings.references.take(near), weights, code_keypoints(postings.codes.take(near, axis=0)))


def _tally(votes: Votes, photo: Keypoints, longlist: int) -> tuple[Integers, Floats]:
    """Score the references with the most votes by the weight of the pairs of votes that agree on a placement."""
    references, slots = np.unique(votes.references, return_inverse=True)
    totals = np.bincount(slots, votes.weights)
    listed = np.sort(np.argsort(-totals)[:longlist])
    is_listed = np.zeros(len(references), bool)
    is_listed[listed] = True
    rows = np.flatnonzero(is_listed[slots])
    rows = rows[np.lexsort((-votes.weights[rows], slots[rows]))]
    rows = rows[_earlier(slots[rows]) < MOST_VOTES]
    slots, weights = slots[rows], votes.weights[rows]
    first, second = _pairs(slots)
    agreeing = agree(photo[votes.features[rows]], Keypoints.unpack(votes.keypoints[rows]), first, second)
    first, second = first[agreeing], second[agreeing]
    # Pairs grow by the square of the votes, so the root is again in proportion to the evidence.
    scores = np.sqrt(np.bincount(slots[first], np.sqrt(weights[first] * weights[second]), len(references)))
    return references[listed], scores[listed]


def _earlier(groups: Integers) -> Integers:
    """Count, for each row of ascending groups, the rows of its group before it."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def _pairs(groups: Integers) -> tuple[Integers, Integers]:
    """Return every two rows that share one of the ascending groups."""
    counts = _earlier(groups)
    first = np.repeat(np.arange(len(groups)), counts)
    return first, first - 1 - (np.arange(len(first)) - (np.cumsum(counts) - counts).take(first))
