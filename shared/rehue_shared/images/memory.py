"""Pictures that are already in memory: NumPy arrays and Pillow images."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyvips
from numpy.typing import NDArray

from rehue_shared.errors import ImageError
from rehue_shared.images.libvips import Pixels, from_array
from rehue_shared.images.metadata.exif import orientation_of, read_exif, resolution_of
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.refusals import decoding
from rehue_shared.images.stored import Stored

if TYPE_CHECKING:
    from PIL.Image import Image

_FLOAT_SLACK = 0.5  # filters overshoot 0..1 a little; values further out are on another scale


def read_array(array: NDArray[Any]) -> Stored:
    """Describe an array (height, width) or (height, width, 1 to 4) of uint8, uint16, or floats in 0..1."""
    if array.ndim not in (2, 3) or not array.size or array.shape[2:] > (4,):
        raise ImageError(f"An array must have the shape (height, width) or (height, width, 1 to 4), not {array.shape}.")
    return Stored(array.shape[1], array.shape[0], lambda: _samples(array))


def _samples(array: NDArray[Any]) -> Pixels:
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return np.atleast_3d(array.astype(f"u{array.itemsize}", order="C"))
    if array.dtype.kind != "f":
        raise ImageError(f"An array must hold uint8, uint16 or floats, not {array.dtype}. Convert it first.")
    if not -_FLOAT_SLACK <= array.min() <= array.max() <= 1 + _FLOAT_SLACK:
        raise ImageError("An array of floats must lie in 0..1, without NaN. Scale it, or convert it to uint8.")
    return np.atleast_3d(array.clip(0, 1).astype(np.float32, order="C"))


def read_pillow(image: "Image") -> Stored:
    """Describe a Pillow image, with the profile, EXIF and XMP that it was opened with."""
    with decoding():
        image.load()  # a TIFF turns upright as it loads
        # Pillow's parsed EXIF is what the caller sees and edits; of a TIFF, it describes the file's storage.
        parsed = image.getexif() if image.format != "TIFF" else None
        block = parsed.tobytes() if parsed else None
    exif = read_exif(block)
    xmp = image.info.get("xmp") or b""
    resolution = tuple(map(float, image.info.get("dpi", ())))
    has_resolution = len(resolution) == 2 and all(value > 0 for value in resolution)
    tags = Tags(
        exif,
        (xmp.encode() if isinstance(xmp, str) else xmp,) if xmp else (),
        resolution=(resolution[0], resolution[1]) if has_resolution else resolution_of(exif),
    )

    def decode() -> pyvips.Image | Pixels:
        with decoding():
            return from_array(np.array(image), "cmyk") if image.mode == "CMYK" else pillow_pixels(image)

    profile = image.info.get("icc_profile") or None
    return Stored(image.width, image.height, decode, orientation=orientation_of(exif), profile=profile, tags=tags)


def pillow_pixels(image: "Image") -> Pixels:
    """Return the pixels of a Pillow image, of any mode that is gray or can become RGB."""
    if image.mode.startswith("I"):
        return np.atleast_3d(np.asarray(image).clip(0, 65535).astype(np.uint16))
    if image.mode == "F":
        return _samples(np.asarray(image))
    mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
