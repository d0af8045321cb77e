"""Estimate a look: the settings that make typical good photos look like a person's favorites.

Twenty photos differ from the average mostly by their subjects. A network that has learned to tell an edit from a
subject guesses each one's look. The mean guess is then explained by a few familiar moves, or by none.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from rehue_server.enhance.auto.features import extract_features
from rehue_server.enhance.auto.network import Network
from rehue_shared.adjustment.controls import CONTROLS, STRIDES, Controls, bounded
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import Core

LOOK_CONTROLS = ("contrast", "midtones", "white_point", "black_point", "temperature", "tint", "saturation")
IN_LOOK = np.array([name in LOOK_CONTROLS for name in CONTROLS])
LOOK_STRIDES = STRIDES / (1 + np.array(Controls(temperature=1, tint=1)))

# Each at its usual size, in either direction.
_MOVES = np.array(
    [
        Controls(temperature=0.2),
        Controls(tint=0.06),
        Controls(midtones=0.3),
        Controls(black_point=0.1),
        Controls(white_point=0.08),
        Controls(contrast=0.3),
        Controls(saturation=0.2),
        Controls(midtones=0.2, white_point=0.1),  # brightness
        Controls(contrast=0.3, saturation=0.35, white_point=0.04, black_point=0.03),  # punch
    ]
)
_SUBSETS = np.array(list(product([0, 1], repeat=len(_MOVES))))
_ODDS_OF_A_MOVE = 0.65  # that a look has it; higher finds fainter looks, and takes more subjects for looks
_ODDS_OF_A_LOOK = 3  # that favorites have one at all
_WHITE_WARMTH, _WHITE_TINT = 0.3, 0.6  # levels of white for each stop: about half of a look's color comes this way
_ENOUGH = 150  # photos; beyond about this many, the doubt that remains is not one of sampling
_HAS_IT = (1.5, 3.5)  # the log-odds of having the look at which a photo gets all of it, and none


@dataclass(frozen=True)
class LookReader:
    """A network that guesses a photo's look, in strides of `LOOK_CONTROLS`, and how its guesses behave."""

    network: Network
    usual: Floats
    """(7,): the mean guess for good photos without a look."""
    response: Floats
    """(7, 7): how far the guesses move for a stride of each control."""
    covariance: Floats
    """(7, 7): how one photo's guess scatters."""

    def guess(self, cores: Core) -> Floats:
        """Return the look (n, 7) that each of n photos seems to have."""
        return self.network(extract_features(cores))

    def estimate(self, favorites: Floats, ordinary: Floats) -> Floats:
        """Return the settings (15,) that best explain the guesses (n, 7) for favorites; zeros if chance does.

        `ordinary`, which may be empty, are guesses for the same person's photos without the look.
        """
        usual = (_ENOUGH * self.usual + ordinary.sum(axis=0)) / (_ENOUGH + len(ordinary))
        slopes = self._shift(_MOVES)
        weighed = slopes @ np.linalg.inv(self.covariance * (1 / len(favorites) + 1 / _ENOUGH))
        sizes = _sparse_mean(weighed @ slopes.T, weighed @ (favorites.mean(axis=0) - usual))
        return bounded(with_tinted_white(sizes @ _MOVES))

    def missing(self, look: Floats, core: Core) -> float:
        """Return the share of a look that one photo does not have already, by a linear discriminant."""
        shift, guess = self._shift(look), self.guess(Core.stacked([core]))[0]
        odds = np.linalg.solve(self.covariance, shift) @ (guess - self.usual - shift / 2)
        return float(np.interp(odds, _HAS_IT, (1, 0)))

    def _shift(self, settings: Floats) -> Floats:
        shift: Floats = (settings / LOOK_STRIDES)[..., IN_LOOK] @ self.response
        return shift


def with_tinted_white(looks: Floats) -> Floats:
    """Let the temperature and tint of looks (..., 15) reach white too, as an editor's do and a camera's do not."""
    controls = Controls(*np.moveaxis(looks, -1, 0))
    warm, magenta = _WHITE_WARMTH * controls.temperature, _WHITE_TINT * controls.tint
    return np.stack(controls._replace(white_red=magenta + warm, white_blue=magenta - warm), axis=-1)


def _sparse_mean(normal: Floats, right: Floats) -> Floats:
    """Solve the normal equations with each subset of the moves, and average the solutions by their evidence.

    This is the posterior mean if each move is either absent or of a standard normal size, given that there is a look.
    It is zero if more likely there is none.
    """
    normals = normal * _SUBSETS[:, None] * _SUBSETS[..., None] + np.eye(len(_MOVES))
    solutions = np.linalg.solve(normals, (right * _SUBSETS)[..., None])[..., 0]
    prior = _ODDS_OF_A_MOVE ** _SUBSETS.sum(axis=1)
    prior[0] = prior[1:].sum() / _ODDS_OF_A_LOOK
    evidence = (solutions @ right - np.linalg.slogdet(normals)[1]) / 2
    posterior = prior * np.exp(evidence - evidence.max())
    if posterior[0] > posterior[1:].sum():
        return np.zeros(len(_MOVES))
    mean: Floats = np.average(solutions[1:], axis=0, weights=posterior[1:])
    return mean
