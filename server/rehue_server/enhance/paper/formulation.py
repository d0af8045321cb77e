"""The paper's two ways to lay features before the ranking SVM (its equations 1 and 2), and to score them (8)."""

import numpy as np

from rehue_server.enhance.paper.features import PARAMETER, VISUAL
from rehue_shared.arrays import Floats
from rehue_shared.choices import Method

METHODS = (Method.PAPER_3176, Method.PAPER_2744)

# The unit of each kind of feature: the larger, the less the SVM pays for relying on it. Contrast and the HSV histogram
# hold small numbers, and sharpness tells more about the subject than about the quality. The HSV histogram counts for
# less where it stands in four rows, or it would outweigh the rest.
_LENGTHS = [VISUAL, *[PARAMETER] * 4]
_SCALES = {
    Method.PAPER_3176: np.repeat([14, 2, 7, 1, 0.4], _LENGTHS).astype(np.float32),
    Method.PAPER_2744: np.repeat([5, 1, 5, 0.7, 0.3], _LENGTHS).astype(np.float32),
}


def constraints(differences: Floats, method: Method) -> Floats:
    """Turn the (n, 3176) differences of features, better minus worse, into rows that the weights must score ≥ 1.

    `paper-3176` has one row for a pair. `paper-2744` has four: the HSV histogram with each parameter vector in turn.
    """
    scaled = differences * _SCALES[method]
    if method is Method.PAPER_3176:
        return scaled
    rows = np.empty((len(scaled), 4, VISUAL + PARAMETER), np.float32)
    rows[..., :VISUAL] = scaled[:, None, :VISUAL]
    rows[..., VISUAL:] = scaled[:, VISUAL:].reshape(-1, 4, PARAMETER)
    return rows.reshape(-1, VISUAL + PARAMETER)


def score(features: Floats, weights: Floats, method: Method) -> Floats:
    """Score (n, 3176) features. For `paper-2744`, a score is the mean of those of the four rows."""
    if method is Method.PAPER_2744:
        weights = np.concatenate([weights[:VISUAL], np.tile(weights[VISUAL:] / 4, 4)])
    scores: Floats = features @ (_SCALES[method] * weights)
    return scores
