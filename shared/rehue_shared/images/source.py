"""Opening a picture, and its small copies for analysis."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyvips

from rehue_shared.arrays import Bytes, Mask
from rehue_shared.errors import ImageError
from rehue_shared.images.formats import format_of, output_format
from rehue_shared.limits import MAX_PHOTO_PIXELS

ImageInput = Any


@dataclass(frozen=True)
class Preview:
    """A small upright copy of a picture."""

    pixels: Bytes
    opaque: Mask | None = None

    @property
    def is_gray(self) -> bool:
        return bool(np.percentile(np.ptp(self.pixels[::4, ::4], axis=2), 99.5) <= 3)


class Source:
    def __init__(self, image: Any, data: bytes | None) -> None:
        self.image, self.data = image, data
        self.format = format_of(data) if data else None
        self.width, self.height = image.width, image.height

    def preview(self, side: int) -> Preview:
        if self.data:
            pixels = pyvips.Image.thumbnail_buffer(self.data, side, size="down").colourspace("srgb").numpy()
        else:
            pixels = self.image.colourspace("srgb").numpy()
            if (scale := side / max(self.width, self.height)) < 1:
                size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
                pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        return Preview(np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] > 127 if pixels.shape[2] == 4 else None)


def open_image(image: ImageInput, *, max_pixels: int = MAX_PHOTO_PIXELS) -> Source:
    if not isinstance(image, Path | str | bytes):
        return Source(pyvips.Image.new_from_array(np.asarray(image), interpretation="auto"), None)
    try:
        data = image if isinstance(image, bytes) else Path(image).read_bytes()
        return Source(pyvips.Image.new_from_buffer(data, "").autorot(), data)
    except (OSError, pyvips.Error) as error:
        raise ImageError("This is not a picture that rehue can read.") from error


def encode_pixels(pixels: Bytes, format: str, quality: int | None = None) -> bytes:
    image = pyvips.Image.new_from_array(pixels, interpretation="auto")
    return bytes(image.write_to_buffer(output_format(None, format).suffix, Q=quality or 90))


def is_rehue_output(path: Path) -> bool:
    return b"xmlns:rehue=" in path.read_bytes()
