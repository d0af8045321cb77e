"""Lay captioned pictures out in rows."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from rehue.rendering.sheet import PAPER, captioned
from rehue_shared.arrays import Bytes

CELL = 440, 330  # width and height


def gallery(rows: Sequence[Mapping[str, Bytes]]) -> Bytes:
    """Return one sheet from rows of equal length, each of pictures by caption."""
    return np.vstack([np.hstack([captioned(_fitted(picture), text) for text, picture in row.items()]) for row in rows])


def _fitted(picture: Bytes) -> Bytes:
    scale = min(np.divide(CELL, picture.shape[1::-1]))
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    across, down = np.subtract(CELL, small.shape[1::-1])
    margins = down // 2, down - down // 2, across // 2, across - across // 2
    return cv2.copyMakeBorder(small, *margins, cv2.BORDER_CONSTANT, value=PAPER)
