"""The adjustment of `auto`: nine controls that a photographer would recognize."""

from typing import Literal, Self

import numpy as np
from pydantic import Field

from rehue_shared.adjustment.controls import HIGHEST, LOWEST, Controls
from rehue_shared.arrays import Floats
from rehue_shared.errors import MessageError
from rehue_shared.value import Value

ADJUSTMENT_BYTES = 12
_BITS = 10  # for each control on the wire
_REST = 2 ** (_BITS - 1)  # the code of a control at zero
_STEPS = np.array(Controls(1000, 1000, 50, 200, 200, 200, 200, 200, 100))  # to each unit; one step is not visible


def _control(name: str) -> float:
    return Field(default=0.0, ge=getattr(LOWEST, name), le=getattr(HIGHEST, name))


class Adjustment(Value):
    """A change of tone and color that depends on a pixel's color alone. Zero leaves a control at rest."""

    kind: Literal["auto"] = "auto"
    black_point: float = _control("black_point")
    """The level, in 0..1, that becomes black. Below zero it lifts black to a matte gray."""
    white_point: float = _control("white_point")
    """How far below 1 the level lies that becomes white. Below zero it dims white."""
    exposure: float = _control("exposure")
    """Stops of linear light."""
    temperature: float = _control("temperature")
    """Stops of red over blue: warmer."""
    tint: float = _control("tint")
    """Stops of red and blue over green: more magenta."""
    midtones: float = _control("midtones")
    """Brighter, with black and white kept. 1 halves the gamma."""
    shadows: float = _control("shadows")
    """Brighter shadows. 1 doubles the tone curve's slope at black."""
    highlights: float = _control("highlights")
    """Brighter highlights. 1 halves the tone curve's slope at white."""
    saturation: float = _control("saturation")
    """1 doubles each color's distance from gray, where there is room for it."""

    @classmethod
    def from_settings(cls, settings: Floats) -> Self:
        """Take (9,) settings in the order of `Controls`, held to their ranges and rounded as on the wire."""
        steps = np.rint(np.clip(settings, LOWEST, HIGHEST) * _STEPS).astype(int)
        return cls.model_validate(Controls(*(steps / _STEPS).tolist())._asdict())

    @property
    def settings(self) -> Floats:
        """The (9,) controls in the order of `Controls`."""
        return np.array([getattr(self, name) for name in Controls._fields], np.float32)

    @property
    def is_identity(self) -> bool:
        return not self.settings.any()

    def to_bytes(self) -> bytes:
        codes = np.rint(self.settings * _STEPS).astype(int) + _REST
        packed: int = sum(code << (_BITS * place) for place, code in enumerate(codes.tolist()))
        return packed.to_bytes(ADJUSTMENT_BYTES, "little")

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) != ADJUSTMENT_BYTES:
            raise MessageError(f"An adjustment has {ADJUSTMENT_BYTES} bytes, but this one has {len(data)}.")
        packed, codes = int.from_bytes(data, "little"), []
        for _ in Controls._fields:
            packed, code = divmod(packed, 2**_BITS)
            codes.append(code - _REST)
        settings = codes / _STEPS
        if packed or (settings < LOWEST).any() or (settings > HIGHEST).any():
            raise MessageError("An adjustment sets a control outside its range.")
        return cls.from_settings(settings)
