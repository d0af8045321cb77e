"""White balance, exposure and contrast for a whole photo: a rising curve for each channel, from black to white."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator

from rehue_shared.arrays import Floats
from rehue_shared.value import Value

MAX_GAIN = 4
EXPOSURE_SHOULDER = 3  # higher keeps the exposure constant further up, and bends harder just below white

_Gain = Annotated[float, Field(ge=1 / MAX_GAIN, le=MAX_GAIN)]


class Balance(Value):
    """Gains multiply sRGB-encoded values. Each has a shoulder that keeps white white, in place of clipping."""

    gains: tuple[_Gain, _Gain, _Gain]
    """The white balance, which comes first."""
    shoulder: float = Field(default=3, ge=1, le=16)
    """How near to white those gains stay constant."""
    gamma: float = Field(default=1, ge=0.5, le=2)
    exposure: _Gain = 1
    white: _Gain = 1
    """The level, after the gamma, that the exposure's shoulder takes to white."""

    @model_validator(mode="before")
    @classmethod
    def _from_gains(cls, data: Any) -> Any:
        """Version 1 of the recipe holds the three gains alone."""
        return {"gains": data} if isinstance(data, list) else data

    def apply(self, colors: Floats) -> Floats:
        """Return new (..., 3) colors."""
        balanced = _scale(colors, np.array(self.gains, np.float32), self.shoulder, 1)
        if self.gamma != 1:
            balanced = np.copysign(np.abs(balanced) ** self.gamma, balanced)
        return _scale(balanced, self.exposure, EXPOSURE_SHOULDER, self.white)


def _scale(values: Floats, gain: Floats | float, shoulder: float, white: float) -> Floats:
    """Multiply by `gain` in the shadows, and bend so that `white` becomes 1."""
    bend = (gain**shoulder - white**-shoulder) * np.clip(values, 0, white) ** shoulder
    return np.asarray(values * gain / (1 + bend) ** (1 / shoulder))
