"""HEIC, through pillow-heif."""

import io

import numpy as np
import pillow_heif

from rehue_shared.images.containers.heif import check_crop, read_primary, to_full_range, without_copies_of_gray
from rehue_shared.images.libvips import Pixels, from_array, to_array
from rehue_shared.images.metadata.exif import write_exif
from rehue_shared.images.stored import Encoding, Stored

QUALITY = 75  # on x265's scale, this is as close to the pixels as a JPEG of quality 95
_PRESET = "ultrafast"  # 7 times as fast as the usual "slow", for half a decibel at the same size
_MAX_SIDE, _MAX_PIXELS = 8192, 8192 * 4320  # of one tile: HEVC's levels end here, and decoders with them
_TILE_SIDE = 1024  # in tiles, as phones write it, x265 needs a third of the memory for the same time and size
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def read(data: bytes) -> Stored:
    """Parse the header. libheif crops the picture and turns it upright by itself."""
    primary = read_primary(data)

    def decode() -> Pixels:
        picture = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
        pixels = np.atleast_3d(np.asarray(picture))
        if primary.fidelity.bits:
            pixels = to_full_range(pixels, primary.fidelity.bits)
        if picture.premultiplied_alpha:
            image = from_array(pixels)
            pixels = to_array(image.unpremultiply().rint().cast(image.format))
        return without_copies_of_gray(pixels, primary)

    width, height = pillow_heif.open_heif(io.BytesIO(data)).size
    check_crop(primary, width, height)
    return Stored(
        width,
        height,
        decode,
        profile=primary.profile,
        fidelity=primary.fidelity,
        tags=primary.tags,
        extras=primary.extras,
    )


def write(pixels: Pixels, encoding: Encoding) -> bytes:
    """Encode uint8 pixels in 8 bits, and uint16 pixels in 10 or 12."""
    fidelity, tags = encoding.fidelity, encoding.tags
    height, width, channels = pixels.shape
    exif = tags.exif_with_resolution()
    options = {
        "quality": -1 if fidelity.lossless else fidelity.quality or QUALITY,
        "chroma": 420 if fidelity.subsampled else 444,
        "matrix_coefficients": 0 if fidelity.lossless and channels > 2 else 6,
        "bit_depth": (fidelity.bits or 12) if pixels.itemsize == 2 else 8,
        "tile_size": _TILE_SIDE if _is_tiled(width, height) else 0,
        "enc_params": {"preset": _PRESET},
        "icc_profile": encoding.profile,
        "exif": b"Exif\0\0" + write_exif(exif) if exif else None,
        "xmp": b"".join(tags.xmp) or None,
        "metadata": [{"type": "iptc", "content_type": "", "data": tags.iptc}] * bool(tags.iptc),
    }
    if encoding.profile:  # code points beside a profile must be "unspecified", or some viewers prefer them
        options |= {"color_primaries": 2, "transfer_characteristics": 2}
    mode, output = _MODES[channels] + ";16" * (pixels.itemsize == 2), io.BytesIO()
    pillow_heif.encode(mode, (width, height), np.ascontiguousarray(pixels).data.cast("B"), output, **options)
    return output.getvalue()


def _is_tiled(width: int, height: int) -> bool:
    if width * height > _MAX_PIXELS or max(width, height) > _MAX_SIDE:
        return True
    return min(width, height) > 2 * _TILE_SIDE and width % 2 == height % 2 == 0  # strict readers refuse odd grids
