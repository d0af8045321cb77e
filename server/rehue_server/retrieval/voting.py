"""The shortlist: each feature of the photo votes for the references that have a feature like it."""

import numpy as np

from rehue_server.retrieval.codes import code_distances, code_keypoints, offset_bits
from rehue_server.retrieval.keypoints import Keypoints, agree
from rehue_server.retrieval.postings import Index
from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.records import record

FARTHEST = 30  # of 96 bits: codes that differ in more hardly ever show the same point, and dropping them saves time
WIDTH = 16.0  # in bits: how fast a vote weakens with the distance between codes
MOST_VOTES = 24  # of one reference's, the strongest, are checked against each other: that takes time by the square
_BATCH = 128  # features whose postings are held at once: memory and the cache against lookups
_LIKENESS = np.exp(-((np.arange(FARTHEST + 1) / WIDTH) ** 2))  # by distance


@record
class Effort:
    """How hard one request is searched. More finds harder photos, in proportionally more time."""

    probes: int
    """Words looked up for each feature: a photo's feature often lands next to its reference's word."""
    beam: int
    """Branches of the tree followed to find them."""
    longlist: int
    """References whose votes are checked against each other."""


@record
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
    order = (-scores).argsort(kind="stable")
    return references[order], scores[order]


def cast_votes(coefficients: Floats, index: Index, effort: Effort) -> Votes:
    """Look up the words near each feature, and weigh their postings by IDF and by the distance between codes."""
    batches = [_cast(coefficients, first, index, effort) for first in range(0, len(coefficients), _BATCH)]
    return Votes(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))


def _cast(all_coefficients: Floats, first: int, index: Index, effort: Effort) -> Votes:
    tree, coefficients = index.vocabulary.tree, all_coefficients[first : first + _BATCH]
    words = tree.nearest(coefficients, count=effort.probes, beam=effort.beam)
    postings = index.postings(words.ravel())
    bits = offset_bits(coefficients[:, None] - tree.centers(words))
    distances = code_distances(postings.codes, bits, postings.asked)
    near = np.flatnonzero(distances <= FARTHEST)
    asked = postings.asked.take(near)
    idf = np.log1p(index.size / np.maximum(postings.lengths, 1))
    weights = idf.take(asked) * _LIKENESS.take(distances.take(near))
    features = asked // words.shape[1]
    weights /= np.sqrt(np.bincount(features, weights)).take(features)  # a feature that is like many says little
    return Votes(first + features, postings.references.take(near), weights, code_keypoints(postings.codes, near))


def _tally(votes: Votes, photo: Keypoints, longlist: int) -> tuple[Integers, Floats]:
    """Score the references with the most votes by the weight of the pairs of votes that agree on a placement."""
    references, rows = _most_voted(votes, longlist)
    slots = references.searchsorted(votes.references.take(rows))
    order = np.lexsort((-votes.weights.take(rows), slots))
    order = order[_earlier(slots.take(order)) < MOST_VOTES]
    rows, slots = rows.take(order), slots.take(order)
    first, second = _pairs(slots)
    agreeing = agree(photo[votes.features.take(rows)], Keypoints.unpack(votes.keypoints.take(rows, 0)), first, second)
    first, second, weights = first[agreeing], second[agreeing], votes.weights.take(rows)
    # Pairs grow by the square of the votes, so the root is again in proportion to the evidence.
    return references, np.sqrt(np.bincount(slots[first], np.sqrt(weights[first] * weights[second]), len(references)))


def _most_voted(votes: Votes, count: int) -> tuple[Integers, Integers]:
    """Return the ascending ids of the references whose votes weigh most, and the rows of those votes."""
    # One of each reference's votes stands for them all. That needs no sorting, and no pass over the whole library.
    ids = votes.references.astype(np.intp)
    delegates = np.empty(ids.max(initial=0) + 1, np.intp)
    delegates[ids] = np.arange(len(ids))
    delegates = delegates.take(ids)
    totals = np.bincount(delegates, votes.weights)
    listed = np.flatnonzero(totals > 0)
    if len(listed) > count:
        listed = listed.take(totals.take(listed).argpartition(-count)[-count:])
    is_listed = np.zeros(len(ids), bool)
    is_listed[listed] = True
    return np.sort(votes.references.take(listed)), np.flatnonzero(is_listed.take(delegates))


def _earlier(groups: Integers) -> Integers:
    """Count, for each row of ascending groups, the rows of its group before it."""
    return np.arange(len(groups)) - groups.searchsorted(groups)


def _pairs(groups: Integers) -> tuple[Integers, Integers]:
    """Return every two rows that share one of the ascending groups."""
    counts = _earlier(groups)
    rows = np.arange(len(groups))
    first = rows.repeat(counts)
    return first, (rows - 1 + counts.cumsum() - counts).take(first) - np.arange(len(first))
