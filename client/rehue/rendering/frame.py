"""The quadrilateral that `--rectify` cuts out of a photo, and the warp that straightens it."""

import math
from typing import Annotated, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from rehue_shared.arrays import Floats
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.orientation import Size
from rehue_shared.images.profiles.tables import full_scale, quantize
from rehue_shared.value import Value

_MAX_GROWTH = 1.5  # of the pixel count; bounds the memory for an object that is steeply tilted or mostly out of view
_MIN_TURN = 1e-6  # at each corner, as twice a triangle's share of the photo; below it the warp has no solution

_Coordinate = Annotated[float, Field(ge=-8, le=9)]
_Point = tuple[_Coordinate, _Coordinate]


class Frame(Value):
    """An object's place in a photo, and its true shape."""

    corners: tuple[_Point, _Point, _Point, _Point]
    """(x, y) in fractions of the upright photo, clockwise from the object's top left, margin included."""
    aspect: float = Field(ge=0.01, le=100)
    """Width over height."""

    @model_validator(mode="after")
    def _is_convex(self) -> Self:
        x, y = _edges(np.array(self.corners)).T
        if (x * np.roll(y, -1) - y * np.roll(x, -1)).min() < _MIN_TURN:
            raise ValueError("the corners must go clockwise around a convex shape")
        return self

    def size_in(self, photo: Size) -> Size:
        """Return the straightened size at the photo's resolution: that of the nearest edge, so no detail is lost."""
        top, right, bottom, left = np.hypot(*_edges(np.array(self.corners) * photo).T)
        height = max(left, right, top / self.aspect, bottom / self.aspect)
        height = min(height, math.sqrt(_MAX_GROWTH * photo[0] * photo[1] / self.aspect))
        return max(1, round(height * self.aspect)), max(1, round(height))


def _edges(corners: Floats) -> Floats:
    return np.roll(corners, -1, axis=0) - corners


def rectify(pixels: Pixels, frame: Frame, size: Size) -> Pixels:
    """Warp the frame to `size` with a bicubic filter. What lies outside the photo is white, or transparent."""
    height, width, channels = pixels.shape
    corners = np.array(frame.corners) * (width, height)
    rectangle = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    # OpenCV counts from the centers of pixels.
    matrix = cv2.getPerspectiveTransform((corners - 0.5).astype(np.float32), (rectangle - 0.5).astype(np.float32))

    def warp(values: Pixels, outside: float) -> Pixels:
        warped = cv2.warpPerspective(values, matrix, size, flags=cv2.INTER_CUBIC, borderValue=(outside,) * 4)
        return np.atleast_3d(warped)

    scale = full_scale(pixels.dtype)
    if channels in (1, 3):
        warped = warp(pixels, scale)
        return warped.clip(0, 1) if scale == 1 else warped

    # Colors are weighed by their alpha, or those of transparent pixels would bleed into the edges.
    weighed = pixels / np.float32(scale)
    weighed[..., :-1] *= weighed[..., -1:]
    warped = warp(weighed, 0)
    warped[..., :-1] /= np.maximum(warped[..., -1:], 1e-6)
    return quantize(warped, pixels.dtype)
