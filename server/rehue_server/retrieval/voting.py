"""The shortlist: each feature of the photo votes for the references that have a feature like it."""

import numpy as np

from rehue_server.retrieval.codes import code_distances, offset_bits
from rehue_server.retrieval.keypoints import Keypoints
from rehue_server.retrieval.postings import Index
from rehue_shared.arrays import Floats, Integers

PROBES = 8
BEAM = 8
FARTHEST = 30
WIDTH = 16.0
TURNS = 8


def vote(photo: Keypoints, index: Index) -> tuple[Integers, Floats]:
    tree = index.vocabulary.tree
    words = tree.nearest(photo.coefficients, count=PROBES, beam=BEAM)
    bits = offset_bits((photo.coefficients[:, None] - tree.centers(words)).reshape(words.size, -1))
    postings = index.postings(words.ravel())
    distances = code_distances(postings.codes, bits, postings.asked)
    near = np.flatnonzero(distances <= FARTHEST)
    weights = np.exp(-((distances[near] / WIDTH) ** 2))
    references, slots = np.unique(postings.references[near], return_inverse=True)
    scores = np.bincount(slots, weights)
    order = np.argsort(-scores, kind="stable")
    return references[order], scores[order]
