"""The paper's two ways to lay features before the ranking SVM (its equations 1 and 2), and to score them (8)."""

import numpy as np

from rehue_server.ranking.paper.features import PARAMETER, VISUAL
from rehue_shared.arrays import Floats
from rehue_shared.choices import Method

DIMENSIONS = {Method.PAPER_3176: VISUAL + 4 * PARAMETER, Method.PAPER_2744: VISUAL + PARAMETER}

SCALES = np.repeat(np.array([3, 1, 3, 1, 0.5], np.float32), [VISUAL, *[PARAMETER] * 4])
"""The unit of each kind of feature. The larger one is, the less the SVM pays for relying on it."""


def constraints(differences: Floats, method: Method) -> Floats:
    """Turn the (n, 3176) differences of features, better minus worse, into rows that the weights must score ≥ 1.

    `paper-3176` has one row for a pair. `paper-2744` has four: the HSV histogram with each parameter vector in turn.
    """
    scaled = differences * SCALES
    if method is Method.PAPER_3176:
        return scaled
    return np.hstack([scaled[:, :VISUAL].repeat(4, axis=0), scaled[:, VISUAL:].reshape(-1, PARAMETER)])


def score(features: Floats, weights: Floats) -> Floats:
    """Score (n, 3176) features with the weights of either formulation. For 2744 it is the mean of the four rows."""
    repeats = 4 * PARAMETER // (len(weights) - VISUAL)
    return features @ (SCALES * np.concatenate([weights[:VISUAL], np.tile(weights[VISUAL:], repeats) / repeats]))
