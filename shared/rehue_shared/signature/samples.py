"""The pixels that a signature's colors are sampled from: the visible ones, in the cells of a 3×3 grid."""

import numpy as np

from rehue_shared.arrays import Bytes
from rehue_shared.images import Preview

GRID = 3
CELLS = GRID * GRID


def visible_pixels(preview: Preview) -> Bytes:
    """Return the preview's pixels, with transparent ones replaced by an even spread of the opaque ones."""
    if preview.opaque is None or not preview.opaque.any():
        return preview.pixels
    pixels, opaque, hidden = preview.pixels.copy(), preview.pixels[preview.opaque], ~preview.opaque
    pixels[hidden] = opaque[np.linspace(0, len(opaque) - 1, hidden.sum()).astype(int)]
    return pixels


def split_cells(square: Bytes) -> Bytes:
    """Regroup a square image, whose side is a multiple of 3, as (9, pixels, 3): the cells in reading order."""
    side = len(square) // GRID
    return square.reshape(GRID, side, GRID, side, 3).swapaxes(1, 2).reshape(CELLS, -1, 3)
