"""The default method of `enhance`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import LADDER, Core


@dataclass(frozen=True)
class Taste:
    middle: Floats

    def to_arrays(self) -> dict[str, Floats]:
        return {"middle": self.middle}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Floats]) -> Self:
        return cls(arrays["middle"])


def learn_taste(good: Sequence[Core], low: Sequence[Core], seed: int) -> Taste:
    return Taste(np.mean([core.colors[LADDER] for core in good], axis=0))


def choose_adjustments(core: Core, taste: Taste | None, variants: int) -> list[Adjustment]:
    """Set the black and white points from the ends of the ladder."""
    black, white = core.colors[LADDER][[1, -2]].mean(axis=1) / 255
    return [Adjustment.from_settings(np.array([black, 1 - white, 0, 0, 0, 0.3 * n, 0, 0, 0])) for n in range(variants)]
