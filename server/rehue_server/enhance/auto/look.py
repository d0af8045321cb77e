"""Estimate the look that turns good photos in general into a person's favorites.

Twenty photos differ from the average mostly by their subjects. Three things keep that out of the look: differences in
which good photos vary anyway count little, the networks' opinions count much, as they have learned to tell an edit from
a subject, and a look is taken to consist of a few familiar moves.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from rehue_server.enhance.auto.features import describe
from rehue_server.enhance.auto.model import Model
from rehue_shared.adjustment.controls import Controls, adjust, bounded
from rehue_shared.arrays import Floats
from rehue_shared.color import to_floats

# Each at its usual size, in either direction.
_MOVES = np.array(
    [
        Controls(temperature=0.5),
        Controls(tint=0.15),
        Controls(exposure=0.2, midtones=0.2),
        Controls(black_point=0.12),
        Controls(white_point=0.08),
        Controls(shadows=-0.8, highlights=0.7),
        Controls(saturation=0.5),
        Controls(shadows=-0.8, highlights=0.7, saturation=0.4),
    ]
)
_SUBSETS = np.array(list(product([0, 1], repeat=len(_MOVES))))
_ODDS_OF_A_MOVE = 0.6  # that a look has it; higher finds fainter looks, and takes more subjects for looks
_WEIGHTS = (1, 2, 3.5)  # of each kind of reading: more on the networks finds a look better, and overstates it more
_UNSEEN = 1.5  # how much more the readings vary on other photos than on those that the networks learned from
_CAP = 3  # standard deviations, so that a few odd favorites make no look
_LEAST_SPREAD = 0.01  # keeps a reading that hardly varies from being magnified
_SHRINKAGE = 3  # added to each variance: less ignores the subject better, and trusts tiny differences more
_ENOUGH = 200  # photos; beyond about this many, the doubt that remains is not one of sampling
_NUDGE = 0.3  # of a move, for finite differences
_STEPS = 3


def estimate_look(favorites: Floats, ordinary: Floats, plain: Floats, model: Model) -> Floats:
    """Return the settings (9,) that best explain how favorites differ from good photos in general.

    All are cores' colors (n, 214, 3). `ordinary`, which may be empty, are the same person's photos without the look,
    and count among the good photos. Looks are tried on `plain`.
    """
    kinds = _readings(to_floats(model.cores), model)
    good, weights = np.hstack(kinds), np.repeat(_WEIGHTS, [kind.shape[1] for kind in kinds])
    center, spread = good.mean(axis=0), good.std(axis=0) + _LEAST_SPREAD

    def traits(readings: Floats) -> Floats:
        capped: Floats = weights * _CAP * np.tanh((readings - center) / spread / _CAP)
        return capped

    def mean_traits(colors: Floats) -> Floats:
        mean: Floats = traits(np.hstack(_readings(colors, model))).mean(axis=0)
        return mean

    usual, start = traits(good).mean(axis=0), mean_traits(plain)
    if len(ordinary):
        usual += (mean_traits(ordinary) - usual) * len(ordinary) / (len(ordinary) + _ENOUGH)
    covariance = (np.cov(traits(good).T) + _SHRINKAGE * np.eye(len(usual))) * (1 / len(favorites) + 1 / _ENOUGH)
    return _explain(
        mean_traits(favorites) - usual,
        np.linalg.inv(_UNSEEN * covariance),
        lambda sizes: mean_traits(adjust(plain, bounded(sizes @ _MOVES)[None])) - start,
    )


def _readings(colors: Floats, model: Model) -> list[Floats]:
    """Return each core's features; what the main network would mend, and how surely; and the sliders' guesses."""
    features = describe(colors.clip(0, 1))
    return [model.network.standardize(features), model.network.outputs(features), model.sliders.outputs(features)]


def _explain(difference: Floats, precision: Floats, effect: Callable[[Floats], Floats]) -> Floats:
    """Return the settings (9,) of the moves whose `effect`, given their sizes, comes nearest to `difference`."""
    sizes: Floats = np.zeros(len(_MOVES))
    for _ in range(_STEPS):
        nudges = _NUDGE * np.eye(len(_MOVES))
        slopes = np.array([effect(sizes + nudge) - effect(sizes - nudge) for nudge in nudges]) / (2 * _NUDGE)
        weighed = slopes @ precision
        sizes = _sparse_mean(weighed @ slopes.T, weighed @ (difference - effect(sizes) + sizes @ slopes))
    return bounded(sizes @ _MOVES)


def _sparse_mean(normal: Floats, right: Floats) -> Floats:
    """Solve the normal equations with each subset of the moves, and average the solutions by their evidence.

    This is the posterior mean if each move is either absent or of a standard normal size.
    """
    normals = normal * _SUBSETS[:, None] * _SUBSETS[..., None] + np.eye(len(_MOVES))
    solutions = np.linalg.solve(normals, (right * _SUBSETS)[..., None])[..., 0]
    evidence = (solutions @ right - np.linalg.slogdet(normals)[1]) / 2 + _SUBSETS.sum(axis=1) * np.log(_ODDS_OF_A_MOVE)
    mean: Floats = np.average(solutions, axis=0, weights=np.exp(evidence - evidence.max()))
    return mean
