"""The photo under search, at whatever resolution a part of it needs."""

import cv2
import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.images import Preview, Source
from rehue_shared.records import record
from rehue_shared.swatch import box_matrix

SIDES = (1024, 1600, 2560)  # of the larger copies, each of which costs a decode. The last serves 64 cards


@record
class Window:
    """A part of the photo."""

    preview: Preview
    to_photo: Floats
    """3×3, from fractions of the window to fractions of the photo."""

    @property
    def from_photo(self) -> Floats:
        """The inverse of `to_photo`."""
        return np.linalg.inv(self.to_photo)


class Photo:
    """A preview, and the source to make larger ones from, if there is one."""

    def __init__(self, preview: Preview, source: Source | None = None) -> None:
        self.whole = Window(preview, np.eye(3))
        self.largest = preview
        """The largest copy made so far."""
        self.side = max(source.width, source.height) if source else max(preview.pixels.shape)
        """The most pixels that can be had along its longer side."""
        self._source = source

    def window(self, corners: Floats, pixels: float) -> Window:
        """Cut out the box around (4, 2) corners, from a copy in which they enclose so many pixels if one can."""
        area = max(cv2.contourArea(corners.astype(np.float32)), 1e-6)
        preview = self.whole.preview
        side = max(preview.pixels.shape) * np.sqrt(pixels / area / (preview.pixels.size / 3))
        if side > max(preview.pixels.shape):
            if self._source and max(self.largest.pixels.shape) < min(side, SIDES[-1], self.side):
                self.largest = self._source.preview(next((each for each in SIDES if each >= side), SIDES[-1]))
            preview = self.largest
        size = np.array(preview.pixels.shape[1::-1])
        low = np.clip(np.floor(corners.min(axis=0) * size), 0, size - 1).astype(int)
        high = np.clip(np.ceil(corners.max(axis=0) * size), low + 1, size).astype(int)
        part = np.s_[low[1] : high[1], low[0] : high[0]]
        opaque = None if preview.opaque is None else preview.opaque[part]
        return Window(Preview(preview.pixels[part], opaque), box_matrix((*low / size, *high / size)))


def grown(corners: Floats, factor: float) -> Floats:
    """Enlarge an outline about its center."""
    return np.asarray(corners.mean(axis=0) + factor * (corners - corners.mean(axis=0)))
