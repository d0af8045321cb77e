"""Decoded pixels in a known color space, handed out upright."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyvips

from rehue_shared.images.libvips import DTYPES, Pixels, fetch_bands, from_array, to_array, with_profile
from rehue_shared.images.orientation import Size, turn, turned, upright_band
from rehue_shared.images.profiles.icc import color_model
from rehue_shared.images.profiles.spaces import SRGB, ColorSpace, space_of
from rehue_shared.images.profiles.tables import full_scale
from rehue_shared.records import record


def fitted(size: Size, side: int) -> Size:
    """Return the size of the same shape that is at most `side` long. Never enlarges."""
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


@record
class Raster:
    """Pixels as they are stored. Those that are still to be decoded can be read only once."""

    stored: pyvips.Image | Pixels
    space: ColorSpace = SRGB
    orientation: int = 1
    converted_from: str | None = None
    """CMYK or Lab, if the file holds such colors and these are their sRGB."""

    @property
    def size(self) -> Size:
        """The upright size."""
        return turned((self._shape[1], self._shape[0]), self.orientation)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return self.stored.dtype if isinstance(self.stored, np.ndarray) else DTYPES[self.stored.format]

    @property
    def is_gray(self) -> bool:
        """Whether there is one channel of color."""
        return self._shape[2] <= 2

    @property
    def has_alpha(self) -> bool:
        return self._shape[2] in (2, 4)

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        stored = self.stored
        return stored.shape if isinstance(stored, np.ndarray) else (stored.height, stored.width, stored.bands)

    def array(self) -> Pixels:
        """Return all pixels as they are stored. Do not change them."""
        return self.stored if isinstance(self.stored, np.ndarray) else to_array(self.stored)

    def upright(self) -> Pixels:
        """Return all pixels upright. Do not change them."""
        return turn(self.array(), self.orientation)

    def bands(self, rows: int, tops: range | None = None) -> Iterator[tuple[int, Pixels]]:
        """Yield upright bands from top to bottom, each with its first row: all, or those at `tops`. Change none."""
        tops = tops or range(0, self.size[1], rows)
        if self.orientation == 1 and not isinstance(self.stored, np.ndarray):
            yield from islice(fetch_bands(self.stored, rows), tops[0] // rows, tops[-1] // rows + 1)
            return
        pixels = self.array()
        for top in tops:
            yield top, upright_band(pixels, self.orientation, top, rows)

    def resized(self, size: Size) -> "Raster":
        """Reduce to an upright `size` with a Lanczos filter. Transparent pixels lend no color to their neighbors."""
        if size == self.size:
            return self
        width, height = turned(size, self.orientation)
        image = from_array(self.stored) if isinstance(self.stored, np.ndarray) else self.stored
        across, down = width / image.width, height / image.height
        if not self.has_alpha:
            return replace(self, stored=image.resize(across, vscale=down))
        opaque = {"max_alpha": full_scale(self.dtype)}
        mixed = image.premultiply(**opaque).resize(across, vscale=down).unpremultiply(**opaque)
        return replace(self, stored=(mixed if self.dtype.kind == "f" else mixed.rint()).cast(image.format))


def interpret(decoded: pyvips.Image | Pixels, profile: bytes | None, orientation: int) -> Raster:
    """Give a decoder's pixels their color space. CMYK, Lab and profiles with no way back become sRGB."""
    model = color_model(profile or b"")
    if not isinstance(decoded, np.ndarray):
        if decoded.interpretation == "cmyk":
            converted = _managed(decoded, profile) if model == b"CMYK" else _from_plain_cmyk(decoded)
            return Raster(converted, SRGB, orientation, converted_from="CMYK")
        if decoded.interpretation == "labs":
            return Raster(decoded.colourspace("rgb16"), SRGB, orientation, converted_from="Lab")
        decoded = decoded[:4] if decoded.bands > 4 else decoded

    raster = Raster(decoded, SRGB, orientation)
    if not profile or raster.dtype.kind == "f" or not (model == b"RGB" or (model == b"GRAY" and raster.is_gray)):
        return raster
    if space := space_of(profile):
        return replace(raster, space=space)
    image = from_array(decoded) if isinstance(decoded, np.ndarray) else decoded
    return replace(raster, stored=_managed(image, profile))


def _managed(image: pyvips.Image, profile: bytes | None) -> pyvips.Image:
    """Convert to sRGB with Little CMS. A profile that it cannot use counts as none, as in browsers."""
    depth = 16 if image.format == "ushort" else 8
    try:
        tagged = with_profile(image, profile)
        return tagged.icc_transform("srgb", embedded=True, black_point_compensation=True, depth=depth)
    except pyvips.Error:
        return _from_plain_cmyk(image) if image.interpretation == "cmyk" else image


def _from_plain_cmyk(image: pyvips.Image) -> pyvips.Image:
    """Convert CMYK that names no press as browsers and Pillow do: each ink takes its share of the light."""
    white = full_scale(DTYPES[image.format])
    light = image[:4].invert()
    colors = (light[:3] * light[3] / white).rint().cast(image.format)
    joined = colors.bandjoin(image[4]) if image.bands > 4 else colors
    return joined.copy(interpretation="rgb16" if image.format == "ushort" else "srgb")
