"""Find what a reference shows around its object: a catalog's white, a studio's sweep, a gallery's wall."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Mask
from rehue_shared.color import to_bytes
from rehue_shared.swatch import Swatch

WHITE = 224  # of 255, in every channel: low enough for the swatch's own noise
SMOOTH = 9  # of 255: the most that a backdrop changes from cell to cell, as in a vignette or a soft shadow
SAME_HUE = 20  # of 255: how far its chroma may stray from that in its corner
SURROUNDS = 0.7  # the share of the reference's border that a backdrop of any other color takes up; a sky takes less


def blank_corners(swatch: Swatch) -> Mask:
    """Return the transparent cells, or else the white ones that reach a corner."""
    if not swatch.opaque.all():
        return ~swatch.opaque
    return connected_to(_calm(swatch).min(axis=2) >= WHITE, _corners(swatch))


def find_backdrop(swatch: Swatch) -> Mask:
    """Return the cells that may be backdrop. Only a photo can tell them from a cover's own plain ground."""
    backdrop, pixels = blank_corners(swatch), _calm(swatch)
    chroma = pixels - pixels.mean(axis=2, keepdims=True)
    for row, column in np.argwhere(_corners(swatch) & swatch.opaque).tolist():
        # floodFill stops at a mask's nonzero cells, and writes 2 where it has been.
        walls = np.pad(np.abs(chroma - chroma[row, column]).max(axis=2) > SAME_HUE, 1).astype(np.uint8)
        cv2.floodFill(
            pixels, walls, (column, row), 0, (SMOOTH,) * 3, (SMOOTH,) * 3, cv2.FLOODFILL_MASK_ONLY | 2 << 8 | 4
        )
        if surrounds(plain := walls[1:-1, 1:-1] == 2):
            return np.asarray(backdrop | plain)
    return backdrop


def surrounds(cells: Mask) -> bool:
    """Whether cells take up most of the border."""
    return bool(np.concatenate([cells[0], cells[-1], cells[:, 0], cells[:, -1]]).mean() >= SURROUNDS)


def connected_to(cells: Mask, seeds: Mask) -> Mask:
    """Keep the connected groups of cells that hold a seed."""
    labels = cv2.connectedComponents(cells.astype(np.uint8), connectivity=4)[1]
    return np.isin(labels, labels[cells & seeds])


def _calm(swatch: Swatch) -> Bytes:
    return cv2.medianBlur(to_bytes(swatch.pixels), 3)


def _corners(swatch: Swatch) -> Mask:
    corners = np.zeros_like(swatch.opaque)
    corners[[0, 0, -1, -1], [0, -1, 0, -1]] = True
    return corners
