"""A person's taste: the look that turns good photos in general into photos like their favorites."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from rehue_server.enhance.auto.features import describe
from rehue_server.enhance.auto.fitting import refit
from rehue_server.enhance.auto.look import estimate_look
from rehue_server.enhance.auto.mending import GATE, mend
from rehue_server.enhance.auto.model import Model, default_model
from rehue_shared.adjustment.controls import adjust, bounded
from rehue_shared.arrays import Floats
from rehue_shared.color import to_floats
from rehue_shared.signature.core import Core

_MOST_FAVORITES = 2000  # more would not move their mean
_MOST_LOW = 100  # each costs one search
_DRESSED = 96  # good photos on which a look is tried
_RIDGE = 1  # added to each feature's variance: less fits the likeness closer to the shipped photos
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
        return refit(colors, adjust(mended, look), bounded(mending + look), steps=2)


def learn_taste(good: Sequence[Core], low: Sequence[Core], seed: int) -> Taste:
    """Learn from favorites, and from the same person's low-quality photos if there are any.

    The low-quality photos tell how readily to mend. Once mended, they also show the person's subjects without the
    look, and so join the photos that the favorites are compared with.
    """
    model, rng = default_model(), np.random.default_rng(seed)
    favorites, spoiled = _some(good, _MOST_FAVORITES, rng), _some(low, _MOST_LOW, rng)
    eagerness = 0.0
    if len(spoiled):
        doubt = GATE[1] - np.median(model.network.read(spoiled)[1])
        eagerness = float(np.clip(doubt, 0, _MOST_EAGERNESS))
    mended = np.array([adjust(colors, mend(colors, model, eagerness=eagerness)) for colors in spoiled])
    plain = to_floats(model.cores[rng.permutation(len(model.cores))[:_DRESSED]])
    look = estimate_look(favorites, mended, plain, model)
    return Taste(look, _likeness(look, plain, model), np.array(eagerness))


def _likeness(look: Floats, plain: Floats, model: Model) -> Floats:
    """Return the linear discriminant between good photos with the look and without, judging by the cores `plain`."""
    network = model.network
    effect = (describe(adjust(plain, look[None]).clip(0, 1)) - describe(plain)).mean(axis=0) / network.spread
    weights = np.linalg.solve(np.cov(model.features.T) + _RIDGE * np.eye(len(effect)), effect)
    constant = -weights @ (model.features.mean(axis=0) + effect / 2 + network.center / network.spread)
    return np.append(weights / network.spread, constant)


def _some(cores: Sequence[Core], most: int, rng: np.random.Generator) -> Floats:
    return to_floats(np.array([cores[index].colors for index in rng.permutation(len(cores))[:most]], np.uint8))
