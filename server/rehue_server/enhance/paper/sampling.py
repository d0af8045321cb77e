"""Propose levels of brightness, contrast and saturation for a photo, after those of its well-scored neighbors."""

import numpy as np

from rehue_shared.arrays import Floats

LIMITS = np.array([0.20, 0.04, 0.20])
"""The paper's bounds on the relative change of brightness, contrast and saturation."""
CANDIDATES = 200

_SCATTER = 0.4  # of a neighbor's distance from the consensus. With all of it, dark photos are often made darker
_JITTER = 0.05  # relative, around a neighbor's levels: more explores further from what good photos are like
_WAY = (0.5, 1.25)  # to a target, cut at 1. Shorter steps offer more variants, and more near ties for noise to decide
# Multiples of these fill a cube more evenly than random numbers do, and are the same on every machine.
_IRRATIONALS = np.sqrt([2, 3, 5, 7, 11, 13])


def sample_changes(own: Floats, neighbors: Floats, scores: Floats) -> Floats:
    """Return (CANDIDATES, 3) relative changes of the photo's `own` (3,) levels, within `LIMITS`.

    Each steers toward a point near one of the (k, 3) `neighbors`. A neighbor's share of the candidates is in
    proportion to the rank of its score, and its levels are drawn toward the mean of all, weighted likewise.
    """
    worst_first = np.argsort(scores, kind="stable")
    ranks = (np.sqrt((np.arange(CANDIDATES) + 0.5) / CANDIDATES) * len(scores)).astype(int)
    jitter, stride = np.hsplit(np.arange(1, CANDIDATES + 1)[:, None] * _IRRATIONALS % 1, 2)
    picked = neighbors[worst_first[ranks]]
    consensus = picked.mean(axis=0)
    targets = (consensus + _SCATTER * (picked - consensus)) * (1 + _JITTER * (2 * jitter - 1))
    way = np.interp(stride, (0, 1), _WAY).clip(max=1)
    changes: Floats = (targets / own.clip(1e-6) - 1).clip(-LIMITS, LIMITS) * way
    return changes
