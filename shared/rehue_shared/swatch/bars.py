"""Find the object in a reference that a shop has padded with white bars or transparency."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Mask

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the reference's width and height."""

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)

WHITE = 243  # lower forgives more JPEG noise in a bar, and takes more pale paper for one
STRAY = 0.02  # the share of a bar's row or column that may be something else than white
STRAIGHT = 0.5  # the share of its length along which the object must meet a bar; lettering on white does not
INSIDE = 0.03  # how far past a bar the object's edge may begin, for rounded corners and slanted product shots
CENTERED = 0.02  # the most that two bars differ in width when they were added to center the object


def box_matrix(box: Box) -> Floats:
    """The 3×3 matrix from fractions of a box to fractions of the picture that it lies in."""
    left, top, right, bottom = box
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def object_box(pixels: Bytes, opaque: Mask | None = None) -> tuple[int, int, int, int]:
    """Return the object's left, top, right and bottom in the pixels of an (H, W, 3) reference.

    A white margin counts as a bar if the object meets it with a straight edge, or if it is one of an equal pair beside
    an object that fills the other direction. The margins of a white cover are neither.
    """
    height, width = pixels.shape[:2]
    ink = cv2.inRange(pixels, np.full(3, WHITE), np.full(3, 255)) == 0
    left, top, right, bottom = 0, 0, width, height
    if opaque is not None and opaque.any():
        (left, right), (top, bottom) = _extent(opaque.any(axis=0)), _extent(opaque.any(axis=1))
        ink = (ink & opaque)[top:bottom, left:right]
    columns, rows = _extent(ink.mean(axis=0) > STRAY), _extent(ink.mean(axis=1) > STRAY)
    x0, x1 = _between_bars(ink, columns, rows)
    y0, y1 = _between_bars(ink.T, rows, columns)
    return left + x0, top + y0, left + x1, top + y1


def _extent(filled: Mask) -> tuple[int, int]:
    """The range from the first to the last filled place, or everything if there is none."""
    return int(filled.argmax()), len(filled) - int(filled[::-1].argmax())


def _between_bars(ink: Mask, columns: tuple[int, int], rows: tuple[int, int]) -> tuple[int, int]:
    """The columns that are left when those of the two margins that are bars are taken off."""
    height, width = ink.shape
    first, last = columns
    fills_height = rows[1] - rows[0] >= (1 - CENTERED) * height
    if fills_height and abs(first - (width - last)) <= CENTERED * width:
        return columns
    filled = ink[rows[0] : rows[1], first:last].mean(axis=0) >= STRAIGHT
    reach = 1 + int(INSIDE * width)
    return first if filled[:reach].any() else 0, last if filled[-reach:].any() else width
