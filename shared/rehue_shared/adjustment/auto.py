"""The adjustment of `auto`: controls that a photographer would recognize, and their bytes."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field

from rehue_shared.adjustment.controls import CONTROLS, HIGHEST, LOWEST, STEPS
from rehue_shared.arrays import Floats
from rehue_shared.errors import MessageError
from rehue_shared.value import Value

_COUNTS = [round((control.high - control.low) / control.step) + 1 for control in CONTROLS.values()]
ADJUSTMENT_BYTES = math.ceil(math.prod(_COUNTS).bit_length() / 8)


def _control(name: str) -> float:
    control = CONTROLS[name]
    return Field(default=0.0, ge=control.low, le=control.high, description=control.meaning)


class Adjustment(Value):
    """A change of tone and color. Zero leaves a control at rest."""

    kind: Literal["controls"] = "controls"
    exposure: float = _control("exposure")
    contrast: float = _control("contrast")
    highlights: float = _control("highlights")
    midtones: float = _control("midtones")
    shadows: float = _control("shadows")
    white_point: float = _control("white_point")
    black_point: float = _control("black_point")
    backlight: float = _control("backlight")
    temperature: float = _control("temperature")
    tint: float = _control("tint")
    saturation: float = _control("saturation")
    black_red: float = _control("black_red")
    black_blue: float = _control("black_blue")
    white_red: float = _control("white_red")
    white_blue: float = _control("white_blue")

    @classmethod
    def from_settings(cls, settings: Floats) -> Self:
        """Take (15,) settings in the order of `Controls`, held to their ranges and rounded as on the wire."""
        rounded = (np.rint(np.clip(settings, LOWEST, HIGHEST) / STEPS) * STEPS).round(3) + 0.0  # no negative zero
        return cls.model_validate(dict(zip(CONTROLS, rounded.tolist(), strict=True)))

    @property
    def settings(self) -> Floats:
        """The (15,) controls in the order of `Controls`."""
        return np.array([getattr(self, name) for name in CONTROLS], np.float32)

    @property
    def is_identity(self) -> bool:
        return not self.settings.any()

    def to_bytes(self) -> bytes:
        """Return one integer, whose digits are the controls' steps from their lowest values, each in its own base."""
        codes = np.rint((self.settings - LOWEST) / STEPS).astype(int).tolist()
        packed: int = sum(code * math.prod(_COUNTS[:place]) for place, code in enumerate(codes))
        return packed.to_bytes(ADJUSTMENT_BYTES, "little")

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) != ADJUSTMENT_BYTES:
            raise MessageError(f"An adjustment has {ADJUSTMENT_BYTES} bytes, but this one has {len(data)}.")
        packed, codes = int.from_bytes(data, "little"), []
        for count in _COUNTS:
            packed, code = divmod(packed, count)
            codes.append(code)
        if packed:
            raise MessageError("An adjustment sets a control outside its range.")
        return cls.from_settings(LOWEST + codes * STEPS)
