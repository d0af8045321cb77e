"""What a style adds to `auto`: a look, and a readiness to mend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rehue_server.enhance.auto.look import LOOK_CONTROLS
from rehue_server.enhance.auto.model import default_model
from rehue_server.enhance.auto.network import DOUBT, conviction, diagnose, mend
from rehue_shared.adjustment.controls import CONTROLS, adjust
from rehue_shared.adjustment.fitting import combine, fit_settings
from rehue_shared.adjustment.legacy import LegacyAdjustment
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import Core

_MOST_PHOTOS = 2000  # more would not move a mean
_MOST_EAGERNESS = 1.5  # either way; a gross fault has odds far beyond this
_FAVORITES_KEPT = 0.9


@dataclass(frozen=True)
class Taste:
    """The part of a style that `auto` reads."""

    look: Floats
    """Settings (15,), applied after the faults are mended. All zero if the favorites showed no look."""
    eagerness: float
    """Added to the log-odds of a fault, so that photos like the low-quality ones are mended, and favorites are not."""

    def to_arrays(self) -> dict[str, Floats]:
        return {"look": self.look, "eagerness": np.array(self.eagerness)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], version: int) -> Self:
        """Read a style's section. The look of version 1 is in the controls of its day, and is fitted anew."""
        look = arrays["look"]
        if version == 1:
            names = [name for name in LegacyAdjustment.model_fields if name != "kind"]
            old = LegacyAdjustment.model_construct(None, **dict(zip(names, look.tolist(), strict=True)))
            colors = default_model().colors
            targets = old.saturate(old.curves(colors[None]))[0].clip(0, 1)
            look = fit_settings(colors, targets, np.zeros(len(CONTROLS)), CONTROLS.keys() - {"backlight"})
        return cls(look, float(arrays["eagerness"]))

    def apply(self, core: Core, mending: Floats) -> Floats:
        """Return one set of settings (15,) that mends a photo and then gives it as much of the look as it lacks."""
        mended = core.recolored(lambda colors: adjust(colors, mending))
        look = (self.look * default_model().looks.missing(self.look, mended)).astype(np.float32)
        return combine(np.vstack([core.samples, core.quantiles]), mending, look)


def learn_taste(good: Sequence[Core], low: Sequence[Core]) -> Taste:
    """Learn from favorites, and from the same person's low-quality photos if there are any.

    Both tell how readily to mend: more so if the low-quality photos pass as good, and else less so if favorites do
    not. Once mended, the low-quality photos also show the person's subjects without the look.
    """
    model, eagerness = default_model(), 0.0
    ordinary: Floats = np.empty((0, len(LOOK_CONTROLS)))
    favorites = _some(good)
    if low:
        spoiled = _some(low)
        proposals, odds = diagnose(model.mending, spoiled)
        eagerness = float(np.clip(DOUBT - np.median(odds.max(axis=1)), 0, _MOST_EAGERNESS))
        settings = mend(proposals, conviction(odds + eagerness))
        ordinary = model.looks.guess(spoiled.recolored(lambda colors: adjust(colors, settings)))
    if not eagerness:
        suspicion = np.quantile(diagnose(model.mending, favorites)[1].max(axis=1), _FAVORITES_KEPT)
        eagerness = float(np.clip(-DOUBT - suspicion, -_MOST_EAGERNESS, 0))
    return Taste(model.looks.estimate(model.looks.guess(favorites), ordinary), eagerness)


def _some(cores: Sequence[Core]) -> Core:
    return Core.stacked(cores[:: len(cores) // _MOST_PHOTOS + 1])
