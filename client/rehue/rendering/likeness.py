"""Tell whether a photo is the one that a recipe was made for, at whatever resolution."""

import cv2
import numpy as np
from pydantic import Field

from rehue_shared.images import Preview
from rehue_shared.value import Value

SIDE = 12
PREVIEW_SIDE = 192
MAX_DIFFERENCE = 2.5  # mean 8-bit levels: more than resizing and saving cause, less than moving the camera
MAX_STRETCH = 0.02  # of the aspect, which rounding a small copy's size changes


class Likeness(Value):
    """A photo's shape, and its brightness on a 12×12 grid."""

    aspect: float = Field(gt=0)
    grid: str = Field(pattern=f"^[0-9a-f]{{{2 * SIDE * SIDE}}}$")

    @classmethod
    def of(cls, preview: Preview) -> "Likeness":
        """Measure a photo."""
        gray = cv2.cvtColor(preview.pixels, cv2.COLOR_RGB2GRAY)
        grid = cv2.resize(gray, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        return cls(aspect=round(gray.shape[1] / gray.shape[0], 4), grid=grid.tobytes().hex())

    def resembles(self, other: "Likeness") -> bool:
        """Whether both were measured on copies of one photo."""
        ours, theirs = (np.frombuffer(bytes.fromhex(one.grid), np.uint8).astype(int) for one in (self, other))
        same_shape = abs(self.aspect / other.aspect - 1) <= MAX_STRETCH
        return same_shape and bool(np.abs(ours - theirs).mean() <= MAX_DIFFERENCE)
