"""Painting large 8-bit photos through tables, which the float painter fills. No correction is defined here.

The result is the float painter's, or within one level of it where a matrix or a lift is applied to bytes.
"""

from functools import partial

import cv2
import numpy as np

from rehue.corrections.base import Lift, Patch
from rehue.rendering.color_cache import ColorCache
from rehue.rendering.painting import ALL, STRIP_PIXELS, FloatPainter
from rehue_shared.arrays import Bytes
from rehue_shared.images.profiles.tables import Step, quantize
from rehue_shared.images.writing import Layout

_BYTE = np.dtype(np.uint8)
_RGB = Layout(gray=False, alpha=False, dtype=_BYTE)
_GRAYS = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
_LEAST_PIXELS = 2**20  # in a smaller photo too few colors repeat
_MILD_MATRIX = 1.5  # the most that a matrix on bytes may amplify their rounding, to stay within a level


def fastest(floats: FloatPainter) -> "FloatPainter | TablePainter | PlanarPainter":
    """Return a painter with the same results that works on tables, if that is possible and pays."""
    width, height = floats.raster.size
    if not (floats.strength and Layout.of(floats.raster) == floats.layout == _RGB and width * height >= _LEAST_PIXELS):
        return floats
    if _is_costly(floats):
        return TablePainter(floats)
    if isinstance(lift := floats.steps.local, Lift):
        return PlanarPainter(floats, lift) if floats.strength == 1 else floats
    return TablePainter(floats) if _is_mild(floats) else floats


def _is_costly(floats: FloatPainter) -> bool:
    """Whether the global part is more than curves and a matrix, which take less time than a color cache."""
    return bool(floats.steps.mix) or not (floats.raster.space.is_srgb and floats.space.is_srgb)


def _is_mild(floats: FloatPainter) -> bool:
    """Whether the curves' results may be rounded to bytes."""
    steps = floats.steps
    if steps.matrix is None:
        return True
    return not steps.exact and floats.strength == 1 and np.abs(steps.matrix).sum(axis=1).max() <= _MILD_MATRIX


class TablePainter:
    """Paints 8-bit RGB. Several threads may share it."""

    def __init__(self, floats: FloatPainter) -> None:
        self._floats, self._steps = floats, floats.steps
        results = 2 if isinstance(self._steps.local, Lift) else 1
        self._cache = ColorCache(partial(_entries, floats), results=results, batch=floats.raster.size[0])
        self._channel_tables = None if _is_costly(floats) else _channel_tables(floats)

    def paint(self, band: Bytes, top: int, columns: slice = ALL) -> Bytes:
        """Return some columns of the result for the band (rows, width, 3) whose first row is `top`."""
        local = self._steps.local
        if isinstance(local, Lift):
            return self._lifted(local, band, top)[:, columns]
        if local is None or top >= local.rows.stop or top + len(band) <= local.rows.start:
            return self._global(band[:, columns])
        result = np.empty(band.shape, np.uint8)
        self._patch(local, band[:, local.columns], top, result[:, local.columns])
        start, stop, _ = columns.indices(band.shape[1])
        for beside in (slice(start, local.columns.start), slice(local.columns.stop, stop)):
            if beside.start < beside.stop:
                result[:, beside] = self._global(band[:, beside])
        return result[:, columns]

    def _global(self, band: Bytes) -> Bytes:
        if self._channel_tables:
            return self._channel_tables(band)
        result = np.empty(band.shape, np.uint8)
        for rows in self._floats.strips(band):
            cv2.cvtColor(self._cache.look_up(band[rows])[0], cv2.COLOR_RGBA2RGB, dst=result[rows])
        return result

    def _patch(self, patch: Patch, window: Bytes, top: int, out: Bytes) -> None:
        for rows in self._floats.strips(window, STRIP_PIXELS // 2):  # a patch works on many arrays at once
            colors = self._steps.paint_global(self._floats.read(window[rows]))
            out[rows] = self._floats.write(patch.paint(colors, top + rows.start), window[rows])

    def _lifted(self, lift: Lift, band: Bytes, top: int) -> Bytes:
        """Interpolate between no lift and the full one. Lifting rounded colors would amplify their steps."""
        result = np.empty(band.shape, np.uint8)
        for rows in self._floats.strips(band):
            base, rise = self._cache.look_up(band[rows])
            guide = cv2.extractChannel(rise, 3).astype(np.float32)
            guide *= 1 / 255
            share = cv2.cvtColor(quantize(lift.share(guide, top + rows.start), _BYTE), cv2.COLOR_GRAY2RGBA)
            cv2.add(base, cv2.multiply(rise, share, dst=rise, scale=1 / 255), dst=base)
            cv2.cvtColor(base, cv2.COLOR_RGBA2RGB, dst=result[rows])
        return result


class PlanarPainter:
    """Paints curves, a matrix and a lift in sRGB. With the channels apart, finding and applying a gain is quicker."""

    def __init__(self, floats: FloatPainter, lift: Lift) -> None:
        self._strips, self._lift, self._curves = floats.strips, lift, cv2.split(floats.read(_GRAYS))
        self._matrix = np.eye(3, dtype=np.float32) if floats.steps.matrix is None else floats.steps.matrix

    def paint(self, band: Bytes, top: int, columns: slice = ALL) -> Bytes:
        result = np.empty(band.shape, np.uint8)
        for rows in self._strips(band):
            channels = cv2.split(band[rows])
            planes = np.empty((3, *channels[0].shape), np.float32)
            for channel, curve, plane in zip(channels, self._curves, planes, strict=True):
                cv2.LUT(channel, curve, dst=plane)
            planes = (self._matrix @ planes.reshape(3, -1)).reshape(planes.shape)
            gains = self._lift.gains(planes.transpose(1, 2, 0), top + rows.start)
            cv2.merge([cv2.multiply(plane, gains, scale=255, dtype=cv2.CV_8U) for plane in planes], dst=result[rows])
        return result[:, columns]


def _entries(floats: FloatPainter, samples: Bytes) -> list[Bytes]:
    """Return the global result for some colors, and with a lift also how far they can rise, and their guide."""
    colors, lift = floats.steps.paint_global(floats.read(samples)), floats.steps.local
    base = floats.write(colors, samples)
    entries = [cv2.cvtColor(base, cv2.COLOR_RGB2RGBA)]
    if isinstance(lift, Lift):
        entries.append(cv2.cvtColor(cv2.subtract(floats.write(lift.paint(colors), samples), base), cv2.COLOR_RGB2RGBA))
        entries[1][..., 3] = quantize(lift.guide(colors), _BYTE)
    return entries


def _channel_tables(floats: FloatPainter) -> Step:
    curves, matrix = _paired_lookup(floats.write(floats.read(_GRAYS), _GRAYS)), floats.steps.matrix
    return curves if matrix is None else lambda band: cv2.transform(curves(band), matrix)


def _paired_lookup(table: Bytes) -> Step:
    """Return the step that looks bytes up in a table (1, 256, 3), two at a time: RG, BR, GB. That halves the time."""
    second, first = table[0].astype("<u2")[:, None, [1, 0, 2]], table[0][None, :, [0, 2, 1]]
    pairs = np.ascontiguousarray((second << 8 | first).reshape(1, -1, 3))

    def look_up(pixels: Bytes) -> Bytes:
        if pixels.size % 2:
            return cv2.LUT(pixels, table)
        samples = np.ascontiguousarray(pixels).reshape(1, -1).view("<u2").reshape(1, -1, 3)
        return cv2.LUT(samples, pairs).view(np.uint8).reshape(pixels.shape)

    return look_up
