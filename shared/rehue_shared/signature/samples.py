"""Color samples: a few colors from each cell of a 3×3 grid, in an order that keeps no shape."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes
from rehue_shared.color import luma
from rehue_shared.images import Preview

GRID = 3
CELLS = GRID * GRID
_SAMPLED_SIDE = 144  # 2,304 pixels a cell to choose from; more would only cost time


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


def sample_colors(preview: Preview, per_cell: int) -> Bytes:
    """Return (9, per_cell, 3) real pixels, at evenly spaced ranks of luma in each cell, darkest first."""
    size = (_SAMPLED_SIDE, _SAMPLED_SIDE)
    cells = split_cells(cv2.resize(visible_pixels(preview), size, interpolation=cv2.INTER_NEAREST_EXACT))
    ranks = ((np.arange(per_cell) + 0.5) * cells.shape[1] / per_cell).astype(int)
    chosen = np.argsort(luma(cells), axis=1, kind="stable")[:, ranks]
    return np.take_along_axis(cells, chosen[..., None], axis=1)
