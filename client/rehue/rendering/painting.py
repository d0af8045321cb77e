"""Applying a correction to pixels: in strips that fit the processor's cache, in floating point, rounding once."""

import cv2
import numpy as np

from rehue.corrections.base import Correction, Lift, Painter
from rehue_shared.arrays import Floats
from rehue_shared.color import LUMA_WEIGHTS
from rehue_shared.heap import keep_freed_memory
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.preview import color_channels
from rehue_shared.images.profiles.spaces import SRGB, ColorSpace
from rehue_shared.images.profiles.tables import full_scale, quantize
from rehue_shared.images.raster import Raster
from rehue_shared.images.writing import Layout

STRIP_PIXELS = 2**17  # 1.5 MB of floats: larger strips leave the cache, and smaller ones spend their time in Python
ALL = slice(None)

keep_freed_memory()


class FloatPainter:
    """Turns bands of a raster into corrected bands of another layout and space. Several threads may share it."""

    def __init__(
        self, raster: Raster, correction: Correction | None, strength: float, layout: Layout, space: ColorSpace
    ) -> None:
        if correction and strength > 1:
            correction, strength = correction.amplified(strength), 1
        self.raster, self.layout, self.space = raster, layout, space
        self.strength = strength if correction else 0
        self.steps = correction.painter(*raster.size) if correction and strength else Painter()
        self.is_copy = not self.strength and space is raster.space and layout == Layout.of(raster)
        if self.is_copy:
            return

        precise = layout.dtype != np.uint8
        self._write = space.writer(precise=precise)
        self._read_curved = raster.space.reader(raster.dtype, self.steps.curves, precise=precise)
        if self.strength < 1:
            # Within one space the samples only need scaling, so a strength near 0 is exactly near the photo.
            self._read = (SRGB if space is raster.space else raster.space).reader(raster.dtype, precise=precise)

    def paint(self, band: Pixels, top: int, columns: slice = ALL) -> Pixels:
        """Return some columns of the result for the band (rows, width, channels) whose first row is `top`."""
        if self.is_copy:
            return band[:, columns]
        result = np.empty((*band.shape[:2], self.layout.channels), self.layout.dtype)
        for rows in self.strips(band):
            strip = band[rows]
            if self.strength:
                self._finish(self._corrected(self.read(strip), top + rows.start), strip, result[rows])
            else:
                self._round(self._original(strip), strip, result[rows])
        return result[:, columns]

    def strips(self, band: Pixels, pixels: int = STRIP_PIXELS) -> list[slice]:
        """Divide a band's rows into those that are best painted at once."""
        rows = len(band) if self.raster.space.prefers_bands else max(1, pixels // band.shape[1])
        return [slice(top, top + rows) for top in range(0, len(band), rows)]

    def read(self, strip: Pixels) -> Floats:
        """Return a strip's colors in sRGB, after the correction's curves."""
        return self._read_curved(color_channels(strip))

    def write(self, corrected: Floats, strip: Pixels) -> Pixels:
        """Return a strip's output samples, given its corrected colors in sRGB."""
        return self._finish(self._write(corrected), strip, None)

    def _corrected(self, curved: Floats, top: int) -> Floats:
        """Return colors in the output's space."""
        lift = self.steps.local
        if self.space.is_srgb or not isinstance(lift, Lift):
            return self._write(self.steps.paint(curved, top))
        # Like a strength, a share is taken between the output's own samples. So two tables can hold any lift.
        colors = self.steps.paint_global(curved)
        base, full = self._write(colors).clip(0, 1), self._write(lift.paint(colors)).clip(0, 1)
        share = cv2.cvtColor(lift.share(lift.guide(colors), top).clip(0, 1), cv2.COLOR_GRAY2RGB)
        return cv2.add(base, (full - base).clip(0) * share)

    def _finish(self, colors: Floats, strip: Pixels, out: Pixels | None) -> Pixels:
        if self.strength < 1:
            colors = cv2.addWeighted(colors.clip(0, 1), self.strength, self._original(strip), 1 - self.strength, 0)
        return self._round(colors, strip, out)

    def _original(self, strip: Pixels) -> Floats:
        colors = self._read(color_channels(strip))
        return colors if self.space is self.raster.space else self._write(colors).clip(0, 1)

    def _round(self, colors: Floats, strip: Pixels, out: Pixels | None) -> Pixels:
        """Round colors, with the strip's alpha beside them or, where it has no place, over white."""
        if self.layout.gray:
            colors = cv2.transform(colors.clip(0, 1), LUMA_WEIGHTS[None])[..., None]
        if strip.shape[2] in (2, 4):
            alpha = strip[..., -1:] / np.float32(full_scale(strip.dtype))
            colors = np.dstack([colors, alpha]) if self.layout.alpha else 1 + alpha * (colors.clip(0, 1) - 1)
        return quantize(colors, self.layout.dtype, out=out)
