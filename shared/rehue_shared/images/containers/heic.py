"""HEIC, through pillow-heif."""

import io
import math
from dataclasses import replace
from typing import Any

import numpy as np

from rehue_shared.errors import OutputError
from rehue_shared.images.containers.heif import read_primary
from rehue_shared.images.containers.heif_items import read_items
from rehue_shared.images.containers.heif_writing import assemble
from rehue_shared.images.formats import Format
from rehue_shared.images.libvips import Pixels, from_array, to_array
from rehue_shared.images.refusals import decoding, reporting_memory
from rehue_shared.images.stored import Encoding, Fidelity, Stored

QUALITY = 75  # on x265's scale, this is as close to the pixels as a JPEG of quality 95
_PRESET = "ultrafast"  # 7 times as fast as the usual "slow", for half a decibel at the same size
_MAX_SIDE, _MAX_PIXELS = 8192, 8192 * 4320  # of one tile: HEVC's levels end here, and decoders with them
_TILE_SIDE = 1024  # in tiles, as phones write it, x265 needs a third of the memory for the same time and size
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}

_QUALITY_RANGE = (40, 90)  # when matching a size: below it blocks show, and above it nothing is gained
_FIRST_GUESS = 54  # about what phones write
_STEPS_TO_DOUBLE = 11  # of quality, for the size
_PATCH_SIDE, _PATCHES = 64, 8  # whole coding blocks, and how many across and down make a sample


def read(data: bytes) -> Stored:
    """Parse the header. libheif crops the picture and turns it upright by itself."""
    primary = read_primary(data, lambda file: _pixels(_open(file, deep=False)))

    def decode() -> Pixels:
        picture = _open(data, deep=True)
        pixels = primary.samples(_pixels(picture))
        if not picture.premultiplied_alpha:
            return pixels
        image = from_array(pixels)
        return to_array(image.unpremultiply().rint().cast(image.format))

    return primary.upright(_open(data, deep=True).size, decode)


def _open(data: bytes, *, deep: bool) -> Any:
    import pillow_heif

    with decoding():
        return pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=not deep)


def _pixels(picture: Any) -> Pixels:
    with decoding():
        return np.atleast_3d(np.asarray(picture))


def write(pixels: Pixels, encoding: Encoding) -> bytes:
    """Encode uint8 pixels in 8 bits, and uint16 pixels in 10 or 12. A HEIC photo comes out about as large as it was."""
    fidelity = encoding.fidelity
    if fidelity.hevc_density and not fidelity.quality and not fidelity.lossless:
        fidelity = replace(fidelity, quality=_quality_for(pixels, fidelity, fidelity.hevc_density))
    picture = _encode(pixels, fidelity, encoding.profile)
    return assemble(picture, encoding, lambda image: _encode(image, fidelity), Format.HEIC)


def _quality_for(pixels: Pixels, fidelity: Fidelity, density: float) -> int:
    """Find the quality that gives `density` bytes a pixel, by encoding a sample of patches twice."""
    sample = pixels[np.ix_(_patch_lines(pixels.shape[0]), _patch_lines(pixels.shape[1]))]
    quality = _FIRST_GUESS
    for _ in range(2):
        file = read_items(_encode(sample, replace(fidelity, quality=quality)))
        found = len(file.items[file.primary].data) / (sample.shape[0] * sample.shape[1])
        step = round(_STEPS_TO_DOUBLE * math.log2(density / found))
        quality = min(max(quality + step, _QUALITY_RANGE[0]), _QUALITY_RANGE[1])
    return quality


def _patch_lines(length: int) -> list[int]:
    """Return the rows or columns of evenly spread patches, or all if there are few."""
    if length <= _PATCH_SIDE * _PATCHES:
        return list(range(length))
    starts = ((2 * index + 1) * length // (2 * _PATCHES) - _PATCH_SIDE // 2 for index in range(_PATCHES))
    return [start // 8 * 8 + line for start in starts for line in range(_PATCH_SIDE)]


def _encode(pixels: Pixels, fidelity: Fidelity, profile: bytes | None = None) -> bytes:
    import pillow_heif

    height, width, channels = pixels.shape
    options = {
        "quality": -1 if fidelity.lossless else fidelity.quality or QUALITY,
        "chroma": 420 if fidelity.subsampled else 444,
        "matrix_coefficients": 0 if fidelity.lossless and channels > 2 else 6,
        "bit_depth": (fidelity.bits or 12) if pixels.itemsize == 2 else 8,
        "tile_size": _TILE_SIDE if _is_tiled(width, height) else 0,
        "enc_params": {"preset": _PRESET},
        "icc_profile": profile,
    }
    if profile:  # code points beside a profile must be "unspecified", or some viewers prefer them
        options |= {"color_primaries": 2, "transfer_characteristics": 2}
    mode, output = _MODES[channels] + ";16" * (pixels.itemsize == 2), io.BytesIO()
    try:
        with reporting_memory():
            pillow_heif.encode(mode, (width, height), np.ascontiguousarray(pixels).data.cast("B"), output, **options)
    except (RuntimeError, ValueError) as error:
        raise OutputError("The HEIC encoder refused the picture. Choose another format.") from error
    return output.getvalue()


def _is_tiled(width: int, height: int) -> bool:
    if width * height > _MAX_PIXELS or max(width, height) > _MAX_SIDE:
        return True
    return min(width, height) > 2 * _TILE_SIDE and width % 2 == height % 2 == 0  # strict readers refuse odd grids
