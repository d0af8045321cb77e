"""The enhancement paper's three controls. It names no operators, so docs/internals/ranking.md says why these."""

import struct
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, ValidationError

from rehue_shared.arrays import Floats
from rehue_shared.color import LUMA_WEIGHTS
from rehue_shared.errors import MessageError
from rehue_shared.value import Value

MAX_FACTOR = 4.0
PIVOTS = (0.01, 0.99)
UNIT = 1000  # on the wire, controls are thousandths
Factor = Annotated[float, Field(ge=1 / MAX_FACTOR, le=MAX_FACTOR)]
CONTROLS = struct.Struct("<4H")


class PaperAdjustment(Value):
    """Contrast about `pivot`, then brightness, then saturation. A factor of 1 changes nothing."""

    kind: Literal["paper"] = "paper"
    brightness: Factor = 1.0
    contrast: Factor = 1.0
    saturation: Factor = 1.0
    pivot: Annotated[float, Field(ge=PIVOTS[0], le=PIVOTS[1])] = 0.5

    @property
    def is_identity(self) -> bool:
        """Whether the photo stays as it is."""
        return self.brightness == self.contrast == self.saturation == 1

    def to_bytes(self) -> bytes:
        """Return the controls as they travel in a reply."""
        controls = (self.brightness, self.contrast, self.saturation, self.pivot)
        return CONTROLS.pack(*(round(control * UNIT) for control in controls))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` wrote, or raise `MessageError`."""
        try:
            brightness, contrast, saturation, pivot = (code / UNIT for code in CONTROLS.unpack(data))
            return cls(brightness=brightness, contrast=contrast, saturation=saturation, pivot=pivot)
        except (struct.error, ValidationError) as error:
            raise MessageError("The adjustment is cut or out of range.") from error


def tone(values: Floats, brightness: Floats | float, contrast: Floats | float, pivot: float) -> Floats:
    """Bend `values` by a curve that keeps black and white, so that nothing clips.

    Of a value's odds, v / (1 − v), the ratio to the pivot's is raised to `contrast`, and the result is multiplied by
    `brightness`. So `contrast` is the slope at the pivot, and `brightness` acts on shadows as a gain.
    """
    inside = values.clip(0, 1)  # wide-gamut values keep their distance from the ends
    light = brightness * (pivot / (1 - pivot)) ** (1 - contrast) * inside**contrast
    bent: Floats = values - inside + light / (light + (1 - inside) ** contrast)
    return bent


def saturation_matrix(saturation: Floats | float) -> Floats:
    """Return (..., 3, 3) matrices that scale a color's distance from the gray of the same luma."""
    factor = np.asarray(saturation, np.float32)[..., None, None]
    return np.asarray(factor * np.eye(3) + (1 - factor) * LUMA_WEIGHTS, np.float32)
