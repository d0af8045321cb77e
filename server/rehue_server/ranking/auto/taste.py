"""A person's taste: the look that turns good photos in general into photos like their favorites."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from rehue_server.ranking.auto.features import describe
from rehue_server.ranking.auto.fitting import fit_settings
from rehue_server.ranking.auto.mending import GATE, mend
from rehue_server.ranking.auto.model import Model, default_model
from rehue_shared.adjustment.controls import STRIDES, adjust, bounded
from rehue_shared.arrays import Floats
from rehue_shared.color import to_floats
from rehue_shared.signature.core import LADDER, PALETTE, Core

_MOST_FAVORITES = 2000  # more would not move their mean
_MOST_LOW = 100  # each costs one search
_DRESSED = 128  # good photos on which a look is tried
_SHRINKAGE = 0.3  # added to each feature's variance: less ignores the subject better, and trusts tiny differences more
_ENOUGH = 60  # photos; beyond about this many, the doubt that remains is not one of sampling
_NUDGE = 0.2  # of a stride, for finite differences
_STEPS = 4
_MOST_EAGERNESS = 1.5  # added to the fault score
_ALREADY = (2, 5)  # the log-odds of having the look at which a photo gets all of it, and none


@dataclass(frozen=True)
class Taste:
    """What a style adds to the default."""

    look: Floats
    """Settings (9,), applied after the faults are mended."""
    likeness: Floats
    """Weights for the features, then a constant: the log-odds that a photo has the look already."""
    eagerness: Floats
    """Added to the fault score, so that photos like the style's low-quality ones do not pass as good."""

    def to_arrays(self) -> dict[str, Floats]:
        return asdict(self)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(**arrays)

    def dress(self, colors: Floats, mending: Floats) -> Floats:
        """Return one set of settings (9,) that mends a core's colors (214, 3) and then gives them the look."""
        mended = adjust(colors, mending).clip(0, 1)
        odds = describe(mended[None])[0] @ self.likeness[:-1] + self.likeness[-1]
        look = bounded(self.look * np.interp(odds, _ALREADY, (1, 0)))
        if not (mending.any() and look.any()):
            return mending + look
        some = np.r_[PALETTE.start : PALETTE.stop : 3, LADDER]
        return fit_settings(colors[some], adjust(mended[some], look), bounded(mending + look), steps=3)


def learn_taste(good: Sequence[Core], low: Sequence[Core], seed: int) -> Taste:
    """Learn from favorites, and from the same person's low-quality photos if there are any.

    A look is estimated by generalized least squares on the mean features. Differences in which good photos vary
    anyway, as they do by subject, count little. The low-quality photos, once mended, show the person's subjects
    without the look, and so join the photos that the favorites are compared with.
    """
    model, rng = default_model(), np.random.default_rng(seed)
    favorites, spoiled = _some(good, _MOST_FAVORITES, rng), _some(low, _MOST_LOW, rng)
    usual, eagerness = model.features.mean(axis=0), 0.0
    if len(spoiled):
        doubt = GATE[1] - np.median(model.network.read(spoiled)[1])
        eagerness = float(np.clip(doubt, 0, _MOST_EAGERNESS))
        mended = np.array([adjust(colors, mend(colors, model, eagerness=eagerness)) for colors in spoiled])
        usual += (_mean_features(mended, model) - usual) * len(spoiled) / (len(spoiled) + 2 * _ENOUGH)

    difference = _mean_features(favorites, model) - usual
    precision = np.linalg.inv(np.cov(model.features.T) + _SHRINKAGE * np.eye(len(usual)))
    plain = to_floats(model.cores[rng.permutation(len(model.cores))[:_DRESSED]])
    look, effect = _explain(difference, precision / (1 / len(favorites) + 1 / _ENOUGH), plain, model)

    weights = precision @ effect
    constant = -weights @ (usual + effect / 2 + model.network.center / model.network.spread)
    return Taste(look, np.append(weights / model.network.spread, constant), np.array(eagerness))


def _some(cores: Sequence[Core], most: int, rng: np.random.Generator) -> Floats:
    return to_floats(np.array([cores[index].colors for index in rng.permutation(len(cores))[:most]], np.uint8))


def _mean_features(colors: Floats, model: Model) -> Floats:
    mean: Floats = model.network.standardize(describe(colors.clip(0, 1))).mean(axis=0)
    return mean


def _explain(difference: Floats, precision: Floats, plain: Floats, model: Model) -> tuple[Floats, Floats]:
    """Return the look that best explains a difference in mean features, and the difference that it makes.

    Gauss-Newton steps, under a prior by which each control is within about a stride of rest.
    """
    start, unit = _mean_features(plain, model), np.eye(len(STRIDES))

    def effect(strides: Floats) -> Floats:
        return _mean_features(adjust(plain, bounded(strides * STRIDES)[None]), model) - start

    strides = np.zeros(len(STRIDES))
    for _ in range(_STEPS):
        now = effect(strides)
        slopes = np.array([effect(strides + nudge) - now for nudge in unit * _NUDGE]) / _NUDGE
        weighed = slopes @ precision
        strides += np.linalg.solve(weighed @ slopes.T + unit, weighed @ (difference - now) - strides)
    return bounded(strides * STRIDES), effect(strides)
