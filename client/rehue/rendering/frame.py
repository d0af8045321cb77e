"""The quadrilateral that a crop cuts out of a photo, and the warp that straightens it and centers it on white."""

import math
from typing import Annotated, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from rehue_shared.arrays import Floats
from rehue_shared.geometry import SQUARE
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.orientation import Size
from rehue_shared.images.profiles.tables import full_scale, quantize
from rehue_shared.options import MAX_PAD
from rehue_shared.value import Value

_MAX_GROWTH = 1.5  # of the pixel count; bounds the memory for an object that is steeply tilted or mostly out of view
_MAX_PADDED = 4  # the same for the ground, which a thin crop would blow up
_FILTER_REACH = 3  # pixels past a frame that its warp reads
_MIN_TURN = 1e-6  # at each corner, as twice a triangle's share of the photo; below it the warp has no solution

_Coordinate = Annotated[float, Field(ge=-8, le=9)]
_Point = tuple[_Coordinate, _Coordinate]


class Frame(Value):
    """An object's place in a photo, and its true shape."""

    corners: tuple[_Point, _Point, _Point, _Point]
    """(x, y) in fractions of the upright photo, clockwise from the object's top left, margin included."""
    aspect: float = Field(ge=0.01, le=100)
    """Width over height."""
    radius: float = Field(default=0, ge=0, le=0.5)
    """Of the crop's corners, as a share of its shorter side. Beyond them it is white."""
    pad: float | None = Field(default=None, ge=1 / MAX_PAD, le=MAX_PAD)
    """The width over the height of the white ground that the crop is centered on."""

    @model_validator(mode="after")
    def _is_convex(self) -> Self:
        x, y = _edges(np.array(self.corners)).T
        if (x * np.roll(y, -1) - y * np.roll(x, -1)).min() < _MIN_TURN:
            raise ValueError("the corners must go clockwise around a convex shape")
        return self

    def size_in(self, photo: Size) -> Size:
        """Return the output's size at the photo's resolution: that of the nearest edge, so no detail is lost."""
        top, right, bottom, left = np.hypot(*_edges(np.array(self.corners) * photo).T)
        height = max(left, right, top / self.aspect, bottom / self.aspect)
        height = min(height, math.sqrt(_MAX_GROWTH * photo[0] * photo[1] / self.aspect))
        aspect = self.pad or self.aspect
        height = min(height * max(1, self.aspect / aspect), math.sqrt(_MAX_PADDED * photo[0] * photo[1] / aspect))
        return max(1, round(height * aspect)), max(1, round(height))

    def window(self, photo: Size) -> tuple[slice, slice]:
        """Return the rows and columns of the photo that `rectify` reads: at least one of each."""
        corners = np.array(self.corners) * photo
        start = (corners.min(axis=0) - _FILTER_REACH).clip(0, np.subtract(photo, 1)).astype(int)
        stop = np.ceil(corners.max(axis=0) + _FILTER_REACH).clip(start + 1, photo).astype(int)
        columns, rows = map(slice, start.tolist(), stop.tolist())
        return rows, columns

    def homography(self) -> Floats:
        """Return the 3×3 matrix from fractions of the photo to fractions of the output, padding included."""
        stretch = self.aspect / (self.pad or self.aspect)
        return _homography(np.array(self.corners), 0.5 + (SQUARE - 0.5) * np.minimum(1, [stretch, 1 / stretch]))


def _homography(source: Floats, target: Floats) -> Floats:
    return cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))


def _edges(corners: Floats) -> Floats:
    return np.roll(corners, -1, axis=0) - corners


def rectify(
    pixels: Pixels, frame: Frame, size: Size, *, photo: Size | None = None, origin: tuple[int, int] = (0, 0)
) -> Pixels:
    """Warp the frame into an output of `size`, with a bicubic filter.

    The padding and the round corners are white. So is what lies outside the photo, or with alpha it is transparent.
    The pixels may be only a part of a photo of the size `photo`, from (x, y) = `origin` on.
    """
    stretch = frame.aspect / (frame.pad or frame.aspect)
    width, height = max(1, round(size[0] * min(1, stretch))), max(1, round(size[1] / max(1, stretch)))
    # OpenCV counts from the centers of pixels.
    corners = np.array(frame.corners) * (photo or pixels.shape[1::-1])
    matrix = _homography(corners - 0.5, SQUARE * (width, height) - 0.5)
    matrix[:, 2] = matrix @ (*origin, 1)
    white = full_scale(pixels.dtype)
    if pixels.shape[2] in (2, 4):
        crop = _warp_with_alpha(pixels, matrix, (width, height))
    else:
        crop = _warp(pixels, matrix, (width, height), white)
        crop = crop.clip(0, 1) if white == 1 else crop
    _round_corners(crop, frame.radius * min(width, height), white)
    if (width, height) == size:
        return crop
    across, down = size[0] - width, size[1] - height
    margins = (down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)
    return np.pad(crop, margins, constant_values=white)


def _warp(values: Pixels, matrix: Floats, size: Size, outside: float) -> Pixels:
    return np.atleast_3d(cv2.warpPerspective(values, matrix, size, flags=cv2.INTER_CUBIC, borderValue=(outside,) * 4))


def _warp_with_alpha(pixels: Pixels, matrix: Floats, size: Size) -> Pixels:
    """Weigh colors by their alpha, or those of transparent pixels would bleed into the edges."""
    weighed = pixels / np.float32(full_scale(pixels.dtype))
    weighed[..., :-1] *= weighed[..., -1:]
    warped = _warp(weighed, matrix, size, 0)
    warped[..., :-1] /= np.maximum(warped[..., -1:], 1e-6)
    return np.atleast_3d(quantize(warped, pixels.dtype))


def _round_corners(crop: Pixels, radius: float, white: float) -> None:
    """Whiten what lies beyond a quarter circle in each corner, with a smooth edge."""
    reach = radius - 0.5 - np.arange(int(radius))
    beyond = np.clip(np.hypot(reach[:, None], reach) - radius + 0.5, 0, 1)[..., None]
    for turns in range(4):
        corner = np.rot90(crop, turns)[: len(reach), : len(reach)]
        corner[:] = corner + beyond * (white - corner)
