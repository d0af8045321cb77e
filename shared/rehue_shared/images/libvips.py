"""Passing pixels between libvips and NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyvips
from numpy.typing import NDArray

from rehue_shared.images.refusals import reading

Pixels = NDArray[Any]
"""(height, width, channels) of uint8, uint16 or float32: gray or RGB, and then alpha if there are 2 or 4 channels."""

DTYPES: dict[str, np.dtype[Any]] = {"uchar": np.dtype("u1"), "ushort": np.dtype("u2"), "float": np.dtype("f4")}
_FORMATS = {dtype: name for name, dtype in DTYPES.items()}
_BAND_PIXELS = 2**17  # fetched at a time: few calls, and still within the processor's cache

# No file is read twice in the same way, so the cache of operations would only keep old files in memory.
pyvips.cache_set_max(0)


def from_array(pixels: Pixels, interpretation: str | None = None) -> pyvips.Image:
    """Wrap pixels without copying them."""
    height, width, channels = pixels.shape
    names = ("grey16", "rgb16") if pixels.dtype == np.uint16 else ("b-w", "srgb")
    memory = np.ascontiguousarray(pixels).data
    image = pyvips.Image.new_from_memory(memory, width, height, channels, _FORMATS[pixels.dtype])
    return image.copy(interpretation=interpretation or names[channels > 2])


def fetch_bands(image: pyvips.Image, rows: int) -> Iterator[tuple[int, Pixels]]:
    """Compute an image from top to bottom on the calling thread. Yields each band's first row, and its pixels."""
    region, dtype = pyvips.Region.new(image), DTYPES[image.format]
    width, height, channels = image.width, image.height, image.bands
    for top in range(0, height, rows):
        with reading():
            band = region.fetch(0, top, width, min(rows, height - top))
        yield top, np.frombuffer(band, dtype).reshape(-1, width, channels)


def to_array(image: pyvips.Image) -> Pixels:
    """Compute a whole image. Twice as fast as pyvips's own way, whose memory comes in small pages."""
    pixels = np.empty((image.height, image.width, image.bands), DTYPES[image.format])
    for top, band in fetch_bands(image, max(16, _BAND_PIXELS // image.width)):
        pixels[top : top + len(band)] = band
    return pixels


def decode_whole(image: pyvips.Image) -> Pixels:
    """Compute a whole image in one call, on libvips's own threads, so that Python's are free meanwhile."""
    pixels = np.empty((image.height, image.width, image.bands), DTYPES[image.format])
    with reading():
        image.write(pyvips.Image.new_from_memory(pixels.data, image.width, image.height, image.bands, image.format))
    return pixels


def with_profile(image: pyvips.Image, profile: bytes | None) -> pyvips.Image:
    """Return the image with this ICC profile attached."""
    image = image.copy()
    if profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return image
