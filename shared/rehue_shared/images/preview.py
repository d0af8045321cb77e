"""The small sRGB copy of a picture that all analysis works on."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Mask
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.orientation import Size, turned
from rehue_shared.images.profiles.spaces import SRGB
from rehue_shared.images.profiles.tables import quantize
from rehue_shared.images.raster import Raster
from rehue_shared.records import record

_GRAY_SPREAD = 3  # between the channels of a pixel: what compression adds to a gray picture
_ROWS = 64  # reduced at a time
_COLORED_SHARE = 0.005  # of the pixels: more than stray ones, less than a red umbrella in a gray street


@record
class Preview:
    """A small upright copy of a picture."""

    pixels: Bytes
    """(height, width, 3), sRGB. White where the picture is transparent."""
    opaque: Mask | None = None
    """(height, width): the pixels that count. None if all do."""

    @property
    def is_gray(self) -> bool:
        """Whether the content has no color, however it is stored."""
        red, green, blue = cv2.split(self.pixels)
        colored = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue) > _GRAY_SPREAD
        return bool((colored if self.opaque is None else colored[self.opaque]).mean() <= _COLORED_SHARE)


def reduce(raster: Raster, size: Size) -> Raster:
    """Average a raster down to an upright `size`, as uint8 sRGB with or without alpha."""
    if raster.has_alpha:
        pixels = raster.resized(size).upright()
    else:
        stored = _averaged(raster.array(), turned(size, raster.orientation))
        pixels = Raster(stored, orientation=raster.orientation).upright()

    colors, byte = color_channels(pixels), np.dtype(np.uint8)
    if not raster.space.is_srgb or colors.dtype != byte:
        colors = quantize(raster.space.reader(colors.dtype)(colors), byte)
    if not raster.has_alpha:
        return Raster(colors)
    alpha = quantize(SRGB.reader(pixels.dtype)(color_channels(pixels[..., -1:])), byte)
    return Raster(np.dstack([colors, alpha[..., 0]]))


def color_channels(pixels: Pixels) -> Pixels:
    """Return three contiguous channels of color, without alpha."""
    if pixels.shape[2] <= 2:
        return cv2.cvtColor(np.ascontiguousarray(pixels[..., 0]), cv2.COLOR_GRAY2RGB)
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB) if pixels.shape[2] == 4 else np.ascontiguousarray(pixels)


def _averaged(pixels: Pixels, size: Size) -> Pixels:
    # Halving is many times faster than averaging by an uneven factor, and a bilinear half is the mean of four.
    height, width = pixels.shape[:2]
    if width >= 6 * size[0] and height >= 6 * size[1] and width % 4 == height % 4 == 0:
        # The same as below, but within the processor's cache, and with no half-size copy.
        pixels = np.vstack([_halved(_halved(pixels[top : top + _ROWS])) for top in range(0, height, _ROWS)])
    while pixels.shape[1] >= 3 * size[0] and pixels.shape[0] >= 3 * size[1]:
        pixels = _halved(pixels)
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def _halved(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, ((pixels.shape[1] + 1) // 2, (pixels.shape[0] + 1) // 2))


def preview_of(reduced: Raster) -> Preview:
    """Make a preview, with pixels of its own, from the result of `reduce`."""
    pixels = reduced.array()
    colors = pixels[..., :3].copy()
    if not reduced.has_alpha:
        return Preview(colors)
    # Relative to the most opaque pixel, so that a picture that is faint all over still counts.
    opaque = pixels[..., 3] > pixels[..., 3].max() // 2
    colors[~opaque] = 255
    return Preview(colors, opaque if opaque.any() and not opaque.all() else None)
