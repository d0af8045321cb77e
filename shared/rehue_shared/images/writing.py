"""Writing pixels as a file, band by band."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

import numpy as np
import pyvips

from rehue_shared.arrays import Bytes
from rehue_shared.errors import OutputError
from rehue_shared.images.attachments.auxiliary import DEPTH_MAP, GAIN_MAP, MATTES, Auxiliary
from rehue_shared.images.containers import BAND_WRITERS, WHOLE_WRITERS
from rehue_shared.images.formats import Format, output_format
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.exif import move_maker_note
from rehue_shared.images.metadata.legacy import move_to_xmp
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.orientation import Size
from rehue_shared.images.raster import Raster
from rehue_shared.images.refusals import reporting_memory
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
    resources: bool = False
    """Photoshop's."""
    texts: bool = False
    exif_order: str | None = None
    """The byte order that EXIF must have, where it is a part of the file's own structure."""
    auxiliaries: tuple[str, ...] = ()
    apple_gain: bool = False
    """Whether readers know Apple's older kind of gain map in this format."""
    motion: bool = False


_PHONE_FORMAT = Abilities(0, auxiliaries=(GAIN_MAP, DEPTH_MAP, MATTES), apple_gain=True, motion=True)
ABILITIES = {
    Format.JPEG: replace(_PHONE_FORMAT, side=65_500, alpha=False, deep=False, resources=True, texts=True),
    Format.HEIC: replace(_PHONE_FORMAT, side=32_768, gray_profile=False),
    Format.AVIF: Abilities(16_384, gray_profile=False, iptc=False, auxiliaries=(GAIN_MAP,), motion=True),
    Format.PNG: Abilities(1_000_000, resources=True, texts=True),
    Format.TIFF: Abilities(10_000_000, resources=True, exif_order="<"),
    Format.WEBP: Abilities(16_383, deep=False, gray_profile=False, iptc=False),
}


def fit_tags(tags: Tags, abilities: Abilities) -> tuple[Tags, list[str]]:
    """Return the tags as a format can hold them, and the names of what it has no place for."""
    tags, dropped = (tags, []) if abilities.resources else move_to_xmp(tags, keeps_iptc=abilities.iptc)
    if tags.exif and abilities.exif_order not in (None, tags.exif.order):
        tags = replace(tags, exif=(exif := tags.exif.copy()))
        dropped += move_maker_note(exif)
    if tags.texts and not abilities.texts:
        dropped.append("comments")
    return tags, dropped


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
        self.pixels = np.zeros((size[1], size[0], layout.channels), layout.dtype)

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
        self._canvas = None if format in BAND_WRITERS else Canvas(size, layout)

    def put(self, top: int, band: Pixels) -> bytes:
        """Take a band, in any order and on any thread. Return what `finish` needs of it."""
        if self._canvas:
            self._canvas.put(top, band)
            return b""
        return BAND_WRITERS[self._format].write_band(band, self._encoding.fidelity)

    def finish(self, parts: Iterable[bytes], auxiliaries: Sequence[Auxiliary] = ()) -> bytes:
        """Return the file, given the results of `put` from top to bottom. They may be still to come."""
        encoding = replace(self._encoding, auxiliaries=auxiliaries)
        if not self._canvas:
            return BAND_WRITERS[self._format].join_bands(parts, self._height, encoding)
        list(parts)
        try:
            with reporting_memory():
                return WHOLE_WRITERS[self._format].write(self._canvas.pixels, encoding)
        except pyvips.Error as error:
            raise OutputError(f"The {self._format.name} encoder refused the picture. Choose another format.") from error


def fidelity_for(original: Fidelity, quality: int | None, *, reduction: float = 1) -> Fidelity:
    """Choose the compression of an output: at the `quality` asked for, or else so that it shows no loss.

    A picture whose sides are `reduction` times shorter packs its color and its detail more tightly.
    """
    check_encoding(quality, None)
    subsampled = original.subsampled and reduction == 1
    if quality is None:
        density = original.hevc_density and original.hevc_density * reduction**0.5
        return replace(original, subsampled=subsampled, hevc_density=density)
    return replace(original, lossless=False, quality=quality, subsampled=subsampled or quality < _FULL_COLOR_QUALITY)


def encode_pixels(pixels: Bytes, format: str, quality: int | None = None) -> bytes:
    """Encode uint8 sRGB pixels (height, width, 3), without any metadata."""
    raster = Raster(np.atleast_3d(pixels))
    encoding = Encoding(fidelity_for(Fidelity(), quality))
    writer = Writer(output_format(None, format), raster.size, Layout.of(raster), encoding)
    return writer.finish(starmap(writer.put, raster.bands(BAND_ROWS)))
