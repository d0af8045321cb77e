"""Find the object in a reference that a shop has padded with white bars or transparency."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Mask

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the reference's width and height."""

WHITE = 243  # lower forgives more JPEG noise in a bar, and takes more pale paper for one
STRAY = 0.02  # the share of a bar's row or column that may be something else than white
STRAIGHT = 0.5  # the share of its length along which the object must meet a bar; lettering on white does not
INSIDE = 0.03  # how far past a bar the object's edge may begin, for rounded corners and slanted product shots
SLACK = 0.02  # a margin this narrow counts as none, and two that differ by this much as equal


def box_matrix(box: Box) -> Floats:
    """The 3×3 matrix from fractions of a box to fractions of the picture that it lies in."""
    left, top, right, bottom = box
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def object_box(pixels: Bytes, opaque: Mask | None = None) -> tuple[int, int, int, int]:
    """Return the object's left, top, right and bottom in the pixels of an (H, W, 3) reference.

    White margins are bars if the object meets all of them with straight edges, or if it fills the other direction and
    is centered between them or meets one of them straight. The margins of a white cover are neither.
    """
    height, width = pixels.shape[:2]
    ink = cv2.inRange(pixels, np.full(3, WHITE), np.full(3, 255)) == 0
    left, top, right, bottom = 0, 0, width, height
    if opaque is not None and opaque.any():
        (left, right), (top, bottom) = _extent(opaque.max(axis=0)), _extent(opaque.max(axis=1))
        ink = (ink & opaque)[top:bottom, left:right]
    columns, rows = _extent(ink.mean(axis=0) > STRAY), _extent(ink.mean(axis=1) > STRAY)
    if not (_are_bars(ink, columns, rows) and _are_bars(ink.T, rows, columns)):
        return left, top, right, bottom
    return left + columns[0], top + rows[0], left + columns[1], top + rows[1]


def _extent(filled: Mask) -> tuple[int, int]:
    """The range from the first to the last filled place, or everything if there is none."""
    return int(filled.argmax()), len(filled) - int(filled[::-1].argmax())


def _are_bars(ink: Mask, columns: tuple[int, int], rows: tuple[int, int]) -> bool:
    """Whether whatever margins lie left and right of the inked columns are bars."""
    height, width = ink.shape
    first, last = columns
    slack = SLACK * width
    filled = ink[rows[0] : rows[1], first:last].mean(axis=0) >= STRAIGHT
    reach = 1 + int(INSIDE * width)
    margins = np.array([first, width - last]) > slack
    straight = np.array([filled[:reach].any(), filled[-reach:].any()])[margins]
    if rows[1] - rows[0] >= (1 - SLACK) * height:
        return bool(straight.any() or abs(first - (width - last)) <= slack)
    return bool(straight.all())
