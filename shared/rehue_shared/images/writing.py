"""Writing pixels as a file, band by band."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import starmap
from typing import Any

import numpy as np
import pyvips

from rehue_shared.arrays import Bytes
from rehue_shared.errors import OutputError
from rehue_shared.images.formats import Format, output_format
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.orientation import Size
from rehue_shared.images.raster import Raster
from rehue_shared.images.stored import BAND_ROWS, Encoding, Fidelity
from rehue_shared.options import check_encoding

_FULL_COLOR_QUALITY = 90  # who asks for less wants a small file, and halved color is the cheapest saving


@dataclass(frozen=True)
class Abilities:
    """What a format can hold."""

    side: int
    alpha: bool = True
    deep: bool = True
    """More than 8 bits a sample."""
    gray_profile: bool = True
    iptc: bool = True
    texts: bool = False
    in_bands: bool = False
    """Whether bands can be encoded one by one, so that the pixels are never in memory all at once."""


ABILITIES = {
    Format.JPEG: Abilities(65_500, alpha=False, deep=False, texts=True, in_bands=True),
    Format.PNG: Abilities(1_000_000, texts=True),
    Format.TIFF: Abilities(10_000_000, in_bands=True),
    Format.WEBP: Abilities(16_383, deep=False, gray_profile=False, iptc=False),
    Format.AVIF: Abilities(16_384, gray_profile=False, iptc=False),
    Format.HEIC: Abilities(32_768, gray_profile=False),
}


@dataclass(frozen=True)
class Layout:
    """The channels and depth of pixels."""

    gray: bool
    alpha: bool
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, raster: Raster) -> "Layout":
        return cls(raster.is_gray, raster.has_alpha, raster.dtype)

    @property
    def channels(self) -> int:
        return (1 if self.gray else 3) + self.alpha

    def within(self, abilities: Abilities) -> "Layout":
        """Return the nearest layout that a format can hold."""
        deep = abilities.deep and self.dtype != np.uint8
        return Layout(self.gray, self.alpha and abilities.alpha, np.dtype(np.uint16 if deep else np.uint8))


class Canvas:
    """Gathers bands, in any order and from several threads, in one array."""

    def __init__(self, size: Size, layout: Layout) -> None:
        self.pixels = np.empty((size[1], size[0], layout.channels), layout.dtype)

    def put(self, top: int, band: Pixels) -> None:
        self.pixels[top : top + len(band)] = band


class Writer:
    """Makes one file of bands of BAND_ROWS rows."""

    def __init__(self, format: Format, size: Size, layout: Layout, encoding: Encoding) -> None:
        if max(size) > (side := ABILITIES[format].side):
            raise OutputError(
                f"{format.name} cannot hold {size[0]}×{size[1]} pixels: its limit is {side} a side. "
                "Choose another format or a maximum size."
            )
        self._format, self._height, self._encoding = format, size[1], encoding
        self._canvas = None if ABILITIES[format].in_bands else Canvas(size, layout)
        self._container = import_module(f"rehue_shared.images.containers.{format}")

    def put(self, top: int, band: Pixels) -> bytes:
        """Take a band, in any order and on any thread. Return what `finish` needs of it."""
        if self._canvas:
            self._canvas.put(top, band)
            return b""
        return bytes(self._container.write_band(band, self._encoding.fidelity))

    def finish(self, parts: Iterable[bytes]) -> bytes:
        """Return the file, given the results of `put` from top to bottom. They may be still to come."""
        if not self._canvas:
            return bytes(self._container.join_bands(parts, self._height, self._encoding))
        list(parts)
        try:
            return bytes(self._container.write(self._canvas.pixels, self._encoding))
        except (pyvips.Error, RuntimeError, ValueError) as error:
            raise OutputError(f"The {self._format.name} encoder refused the picture. Choose another format.") from error


def fidelity_for(original: Fidelity, quality: int | None, *, resampled: bool = False) -> Fidelity:
    """Choose the compression of an output: at the `quality` asked for, or else so that it shows no loss."""
    check_encoding(quality, None)
    subsampled = original.subsampled and not resampled  # resampling packs the color that there is more tightly
    if quality is None:
        return replace(original, subsampled=subsampled)
    return replace(original, lossless=False, quality=quality, subsampled=subsampled or quality < _FULL_COLOR_QUALITY)


def encode_pixels(pixels: Bytes, format: str, quality: int | None = None) -> bytes:
    """Encode uint8 sRGB pixels (height, width, 3), without any metadata."""
    raster = Raster(np.atleast_3d(pixels))
    encoding = Encoding(fidelity_for(Fidelity(), quality))
    writer = Writer(output_format(None, format), raster.size, Layout.of(raster), encoding)
    return writer.finish(starmap(writer.put, raster.bands(BAND_ROWS)))
