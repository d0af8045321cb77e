"""The eight orientations of EXIF: how to turn a picture as it is stored into the picture as it is meant."""

import cv2
import numpy as np

from rehue_shared.images.libvips import Pixels

Size = tuple[int, int]
"""Width and height."""

# First swap rows and columns from 5 on; then mirror.
_MIRRORED_ACROSS, _MIRRORED_DOWN = (2, 3, 6, 7), (3, 4, 7, 8)
_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


def swaps_axes(orientation: int) -> bool:
    """Whether the stored rows are the upright columns."""
    return orientation >= 5


def turned(size: Size, orientation: int) -> Size:
    """Return the upright size of a stored one, or the other way round."""
    return (size[1], size[0]) if swaps_axes(orientation) else size


def turn_point(x: float, y: float, orientation: int) -> tuple[float, float]:
    """Return the upright place of a stored one, both in fractions of the picture."""
    x, y = (y, x) if swaps_axes(orientation) else (x, y)
    return 1 - x if orientation in _MIRRORED_ACROSS else x, 1 - y if orientation in _MIRRORED_DOWN else y


def turn(pixels: Pixels, orientation: int) -> Pixels:
    """Return stored pixels upright: the same array, if they are."""
    pixels = cv2.transpose(pixels) if swaps_axes(orientation) else pixels
    flip = _FLIP_CODES.get((orientation in _MIRRORED_ACROSS, orientation in _MIRRORED_DOWN))
    return np.atleast_3d(pixels if flip is None else cv2.flip(pixels, flip))


def upright_band(pixels: Pixels, orientation: int, top: int, rows: int) -> Pixels:
    """Return `rows` rows of the upright picture from `top` on, turning only those."""
    height = pixels.shape[swaps_axes(orientation)]
    span = slice(max(0, height - top - rows), height - top) if orientation in _MIRRORED_DOWN else slice(top, top + rows)
    return turn(pixels[:, span] if swaps_axes(orientation) else pixels[span], orientation)
