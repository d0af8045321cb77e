"""Captioned pictures side by side, as `--compare` writes them."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes

GAP = 8
CAPTION = 30
PAPER, INK = (32, 32, 32), (235, 235, 235)


def before_and_after(before: Bytes, after: Bytes) -> Bytes:
    """Lay two (H, W, 3) pictures side by side, the second at the height of the first."""
    height = len(before)
    width = max(1, round(after.shape[1] * height / len(after)))
    after = cv2.resize(after, (width, height), interpolation=cv2.INTER_AREA)
    return np.hstack([captioned(before, "Before"), captioned(after, "After")])


def captioned(pixels: Bytes, caption: str) -> Bytes:
    """Frame a picture, with a line of text above it."""
    panel = cv2.copyMakeBorder(pixels, CAPTION, GAP, GAP, GAP, cv2.BORDER_CONSTANT, value=PAPER)
    return cv2.putText(panel, caption, (GAP, CAPTION - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.6, INK, 1, cv2.LINE_AA)
