"""Estimate the look that turns good photos in general into a person's favorites.

Twenty photos differ from the average mostly by their subjects. Two things keep that out of the look: differences in
which good photos vary anyway count little, and a look is taken to consist of a few familiar moves.
"""

from itertools import product

import numpy as np

from rehue_server.ranking.auto.features import describe
from rehue_server.ranking.auto.model import Model
from rehue_shared.adjustment.controls import Controls, adjust, bounded
from rehue_shared.arrays import Floats

# Each at its usual size, in either direction.
_MOVES = np.array(
    [
        Controls(temperature=0.5),
        Controls(tint=0.15),
        Controls(exposure=0.2, midtones=0.2),
        Controls(black_point=0.12),
        Controls(white_point=0.08),
        Controls(shadows=-0.6, highlights=0.5),
        Controls(saturation=0.5),
        Controls(shadows=-0.55, highlights=0.4, saturation=0.45),
    ]
)
_SUBSETS = np.array(list(product([0, 1], repeat=len(_MOVES))))
_ODDS_OF_A_MOVE = 0.6  # that a look has it; higher finds fainter looks, and takes more subjects for looks
_NUDGE = 0.3  # of a move, for finite differences
_STEPS = 3


def mean_features(colors: Floats, model: Model) -> Floats:
    """Return the mean standardized features of cores' colors (n, 214, 3)."""
    mean: Floats = model.network.standardize(describe(colors.clip(0, 1))).mean(axis=0)
    return mean


def explain(difference: Floats, precision: Floats, plain: Floats, model: Model) -> tuple[Floats, Floats]:
    """Return the settings (9,) that best explain a difference in mean features, and the difference that they make.

    `precision` is the inverse of that difference's covariance. Looks are tried on the cores' colors `plain`.
    """
    start = mean_features(plain, model)

    def effect(sizes: Floats) -> Floats:
        return mean_features(adjust(plain, bounded(sizes @ _MOVES)[None]), model) - start

    sizes = np.zeros(len(_MOVES))
    for _ in range(_STEPS):
        nudges = _NUDGE * np.eye(len(_MOVES))
        slopes = np.array([effect(sizes + nudge) - effect(sizes - nudge) for nudge in nudges]) / (2 * _NUDGE)
        weighed = slopes @ precision
        sizes = _sparse_mean(weighed @ slopes.T, weighed @ (difference - effect(sizes) + sizes @ slopes))
    return bounded(sizes @ _MOVES), effect(sizes)


def _sparse_mean(normal: Floats, right: Floats) -> Floats:
    """Solve the normal equations with each subset of the moves, and average the solutions by their evidence.

    This is the posterior mean if each move is either absent or of a standard normal size.
    """
    normals = normal * _SUBSETS[:, None] * _SUBSETS[..., None] + np.eye(len(_MOVES))
    solutions = np.linalg.solve(normals, (right * _SUBSETS)[..., None])[..., 0]
    evidence = (solutions @ right - np.linalg.slogdet(normals)[1]) / 2 + _SUBSETS.sum(axis=1) * np.log(_ODDS_OF_A_MOVE)
    mean: Floats = np.average(solutions, axis=0, weights=np.exp(evidence - evidence.max()))
    return mean
