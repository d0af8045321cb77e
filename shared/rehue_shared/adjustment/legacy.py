"""The nine controls of release 0.1.0, in which its recipes and styles are stored. Nothing here may change."""

from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from rehue_shared.arrays import Floats
from rehue_shared.color import LUMA_WEIGHTS, luma, power, to_linear, to_srgb
from rehue_shared.value import Value

_HEADROOM_USED = 0.7  # the share of a channel's distance from clipping that a change of saturation may take
_SHOULDER, _TOE = 0.1, 0.04  # how far from white and from black the roll-offs start
_GAMMA_OFFSET = 0.02  # keeps the slope of the midtone curve finite at black
_NOISE_LEVEL, _NOISE_GAIN = 0.05, 2  # below this level, color may grow only by this factor
_TO_CHROMA = np.eye(3) - LUMA_WEIGHTS


class LegacyAdjustment(Value):
    """A curve for each channel, and then a change of saturation. Zero leaves a control at rest."""

    kind: Literal["auto"] = "auto"
    black_point: float = Field(default=0.0, ge=-0.3, le=0.5)
    """The level, in 0..1, that becomes black. Below zero it lifts black to a matte gray."""
    white_point: float = Field(default=0.0, ge=-0.5, le=0.45)
    """How far below 1 the level lies that becomes white. Below zero it dims white."""
    exposure: float = Field(default=0.0, ge=-3, le=7)
    """Stops of linear light."""
    temperature: float = Field(default=0.0, ge=-2, le=2)
    """Stops of red over blue: warmer."""
    tint: float = Field(default=0.0, ge=-1.5, le=1.5)
    """Stops of red and blue over green: more magenta."""
    midtones: float = Field(default=0.0, ge=-1.5, le=1.5)
    """Brighter, with black and white kept. 1 halves the gamma."""
    shadows: float = Field(default=0.0, ge=-2, le=2)
    """Brighter shadows. 1 doubles the tone curve's slope at black."""
    highlights: float = Field(default=0.0, ge=-2, le=2)
    """Brighter highlights. 1 halves the tone curve's slope at white."""
    saturation: float = Field(default=0.0, ge=-3, le=1.5)
    """1 doubles each color's distance from gray, where there is room for it."""

    @property
    def is_identity(self) -> bool:
        return not self.model_dump(exclude={"kind"}, exclude_defaults=True)

    def curves(self, colors: Floats) -> Floats:
        """Apply all controls but saturation. What would pass black or white is rolled off to just reach it."""
        black, white = self._expose(np.array([[0], [1]], np.float32))
        values = _roll_off(self._expose(colors), white, _SHOULDER)
        values = 1 - _roll_off(1 - values, 1 - black, _TOE)
        inside = np.clip(values, 0, 1)
        shaped: Floats = self._bend(inside) + (values - inside)
        return shaped

    def saturate(self, strip: Floats) -> Floats:
        """Apply saturation to the result (rows, width, 3) of `curves`. Steeply lifted shadows lose some color."""
        black, noisy = luma(self.curves(np.array([[0], [_NOISE_LEVEL]], np.float32))).tolist()
        loss = 1 - _NOISE_GAIN / max((noisy - black) / _NOISE_LEVEL, _NOISE_GAIN)
        if not loss and not self.saturation:
            return strip
        darkness = (1 - cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY) / max(noisy, _NOISE_LEVEL)).clip(0, 1)
        growth = cv2.cvtColor(2**self.saturation * (1 - loss * darkness) - 1, cv2.COLOR_GRAY2RGB)
        change = np.minimum(cv2.transform(strip, _TO_CHROMA) * growth, _HEADROOM_USED * np.abs(1 - strip))
        return cv2.add(strip, change)

    def _expose(self, colors: Floats) -> Floats:
        leveled = (colors - self.black_point) / (1 - self.white_point - self.black_point)
        warm, magenta = self.temperature / 2, self.tint / 3
        stops = self.exposure + np.array([magenta + warm, -2 * magenta, magenta - warm], np.float32)
        return to_srgb(to_linear(leveled) * 2**stops)

    def _bend(self, values: Floats) -> Floats:
        """The tone curve, from 0..1 onto 0..1."""
        gamma = 2**-self.midtones
        low, high = _GAMMA_OFFSET**gamma, (1 + _GAMMA_OFFSET) ** gamma
        values = (power(values + _GAMMA_OFFSET, gamma) - low) / (high - low)
        rest = 1 - values
        values = values + (2**self.shadows - 1) * values * rest * rest * rest
        bent: Floats = values - (2**-self.highlights - 1) * (1 - values) * values * values * values
        return bent


def _roll_off(values: Floats, top: Floats, width: float) -> Floats:
    """Squeeze what lies between 1 − width and `top` under 1, with no kink. A top below 1 changes nothing."""
    knee = 1 - width
    squeeze = 1 / width - 1 / (np.maximum(top, 1) - knee)
    over = np.maximum(values - knee, 0)
    rolled: Floats = values - over + over / (1 + squeeze * over)
    return rolled
