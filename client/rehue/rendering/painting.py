"""Applying a correction to pixels: in strips that fit the processor's cache, in floating point, rounding once."""

import cv2
import numpy as np

from rehue.corrections.base import Correction
from rehue_shared.arrays import Floats
from rehue_shared.color import LUMA_WEIGHTS
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.preview import color_channels
from rehue_shared.images.profiles.spaces import SRGB, ColorSpace
from rehue_shared.images.profiles.tables import full_scale, quantize
from rehue_shared.images.raster import Raster
from rehue_shared.images.writing import Layout

STRIP_PIXELS = 2**16  # 800 KB of floats: larger strips leave the cache, and smaller ones spend their time in Python


class BandPainter:
    """Turns bands of a raster into corrected bands of another layout and space. Several threads may share it."""

    def __init__(
        self, raster: Raster, correction: Correction | None, strength: float, layout: Layout, space: ColorSpace
    ) -> None:
        if correction and strength > 1:
            correction, strength = correction.amplified(strength), 1
        self._layout, self._strength = layout, strength
        self._painter = correction.painter(*raster.size) if correction and strength else None
        self._same_space = space is raster.space
        self._is_copy = not self._painter and self._same_space and layout == Layout.of(raster)
        self._rows = raster.size[1] if raster.space.prefers_bands else max(1, STRIP_PIXELS // raster.size[0])
        if self._is_copy:
            return

        precise = layout.dtype != np.uint8
        self._write = space.writer(precise=precise)
        if self._painter:
            self._read_curved = raster.space.reader(raster.dtype, self._painter.curves, precise=precise)
        if not self._painter or strength < 1:
            # Within one space the samples only need scaling, so a strength near 0 is exactly near the photo.
            self._read = (SRGB if self._same_space else raster.space).reader(raster.dtype, precise=precise)

    def paint(self, band: Pixels, top: int) -> Pixels:
        """Return the result for the band (rows, width, channels) whose first row is `top`."""
        if self._is_copy:
            return band
        result = np.empty((*band.shape[:2], self._layout.channels), self._layout.dtype)
        for row in range(0, len(band), self._rows):
            strip = band[row : row + self._rows]
            colors = self._colors(color_channels(strip), top + row)
            self._finish(colors, strip, result[row : row + self._rows])
        return result

    def _colors(self, samples: Pixels, top: int) -> Floats:
        """Return floats in the output's space, not yet clipped."""
        if not self._painter:
            return self._original(samples)
        corrected = self._write(self._painter.paint(self._read_curved(samples), top))
        if self._strength == 1:
            return corrected
        return cv2.addWeighted(corrected.clip(0, 1), self._strength, self._original(samples), 1 - self._strength, 0)

    def _original(self, samples: Pixels) -> Floats:
        return self._read(samples) if self._same_space else self._write(self._read(samples)).clip(0, 1)

    def _finish(self, colors: Floats, strip: Pixels, out: Pixels) -> None:
        """Round colors into `out`, with the strip's alpha beside them or, where it has no place, over white."""
        if self._layout.gray:
            colors = cv2.transform(colors.clip(0, 1), LUMA_WEIGHTS[None])[..., None]
        if strip.shape[2] in (2, 4):
            alpha = strip[..., -1:] / np.float32(full_scale(strip.dtype))
            colors = np.dstack([colors, alpha]) if self._layout.alpha else 1 + alpha * (colors.clip(0, 1) - 1)
        quantize(colors, out.dtype, out=out)
