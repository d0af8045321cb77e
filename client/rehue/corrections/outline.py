"""The fades at which an object's own correction ends."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rehue_shared.arrays import Floats
from rehue_shared.value import Value

CRISP = 0.01  # the fade across an edge: wider forgives a bent cover, and shows as a rim
INSET = 0.8  # the share of that fade that lies on the object; spilled on a pale mat, it would glow


class Side(Value):
    """A fade, in shares of the object's width or height, measured outward from the reference's border."""

    start: Annotated[float, Field(ge=-0.25, le=0.25)] = -INSET * CRISP
    width: Annotated[float, Field(ge=0.001, le=0.25)] = CRISP


Sides = tuple[Side, Side, Side, Side]
"""Left, top, right and bottom."""


def extent(sides: Sides) -> tuple[float, float, float, float]:
    """Return the left, top, right and bottom at which the fades end, in fractions of the object."""
    left, top, right, bottom = (side.start + side.width for side in sides)
    return -left, -top, 1 + right, 1 + bottom


def cover(sides: Sides, x: Floats, y: Floats) -> Floats:
    """Return how much of the object's correction applies, 0..1, at places given in fractions of the object."""
    share = np.ones_like(x)
    for side, beyond in zip(sides, (-x, -y, x - 1, y - 1), strict=True):
        share *= smoothstep(np.clip(1 - (beyond - side.start) / side.width, 0, 1))
    return share


def smoothstep(ramp: Floats) -> Floats:
    """Round off both ends of a ramp in 0..1, where a kink would show as a line."""
    return np.asarray(ramp * ramp * (3 - 2 * ramp))
