"""The quadrilateral that `--rectify` cuts out of a photo."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from rehue_shared.arrays import Floats
from rehue_shared.correction import Value

_Coordinate = Annotated[float, Field(ge=-8, le=9)]
_Point = tuple[_Coordinate, _Coordinate]


class Frame(Value):
    """An object's place in a photo, and its true shape."""

    corners: tuple[_Point, _Point, _Point, _Point]
    """(x, y) in fractions of the upright photo, clockwise from the object's top left, margin included."""
    aspect: float = Field(ge=0.01, le=100)
    """Width over height."""


def rectify(pixels: Floats, frame: Frame) -> Floats:
    corners = np.array(frame.corners, np.float32) * np.float32(pixels.shape[1::-1])
    height = max(1, round((cv2.contourArea(corners) / frame.aspect) ** 0.5))
    width = max(1, round(height * frame.aspect))
    target = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    matrix = cv2.getPerspectiveTransform(corners - 0.5, target - 0.5)
    return cv2.warpPerspective(pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
