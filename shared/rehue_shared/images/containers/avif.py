"""AVIF."""

import io

import numpy as np
import pyvips

from rehue_shared.errors import ImageError
from rehue_shared.images.containers import jpeg
from rehue_shared.images.containers.heif import Primary, read_primary, to_full_range
from rehue_shared.images.libvips import Pixels, from_array, to_array, with_blobs
from rehue_shared.images.memory import pillow_pixels
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.stored import Encoding, Fidelity, Stored

QUALITY = 92  # as close to the pixels as a JPEG of quality 95
_EFFORT = 0  # at this quality, more effort takes many times as long and saves nothing


def read(data: bytes) -> Stored:
    """Parse the header, and choose between Pillow's decoder, which is 3 times as fast, and the one that does all."""
    primary = read_primary(data)
    if primary.fidelity.bits or primary.cropped:
        header = pyvips.Image.heifload_buffer(data)  # crops the picture and turns it upright by itself
        width, height, orientation, decoder = header.width, header.height, 1, _decode_any
        if primary.width * primary.height > 2 * width * height + 2**20:
            raise ImageError("This AVIF hides most of its pixels behind a crop. Export it again.")
    else:
        width, height, orientation, decoder = primary.width, primary.height, primary.orientation, _decode_plain

    def decode() -> Pixels:
        pixels = decoder(data, primary)
        return np.ascontiguousarray(pixels[..., ::3]) if primary.gray and pixels.shape[2] > 2 else pixels

    return Stored(
        width,
        height,
        decode,
        orientation=orientation,
        profile=primary.profile,
        fidelity=primary.fidelity,
        tags=primary.tags,
        extras=primary.extras,
    )


def _decode_plain(data: bytes, primary: Primary) -> Pixels:
    from PIL.AvifImagePlugin import AvifImageFile

    return pillow_pixels(AvifImageFile(io.BytesIO(data)))


def _decode_any(data: bytes, primary: Primary) -> Pixels:
    pixels = to_array(pyvips.Image.heifload_buffer(data, access="sequential", fail_on="error"))
    return to_full_range(pixels, primary.fidelity.bits) if primary.fidelity.bits else pixels


def write(pixels: Pixels, encoding: Encoding) -> bytes:
    """Encode uint8 pixels in 8 bits, and uint16 pixels in 10 or 12."""
    fidelity, tags = encoding.fidelity, encoding.tags
    image, keep = from_array(pixels), pyvips.ForeignKeep.ICC | pyvips.ForeignKeep.XMP
    if exif := tags.exif_with_resolution():
        # libvips writes only the EXIF that one of its loaders has parsed, so a one-pixel JPEG brings it in.
        band = jpeg.write_band(np.zeros((1, 1, 1), np.uint8), Fidelity())
        carrier = pyvips.Image.jpegload_buffer(jpeg.join_bands([band], 1, Encoding(Fidelity(), tags=Tags(exif))))
        image, keep = image.copy(xres=carrier.xres, yres=carrier.yres), keep | pyvips.ForeignKeep.EXIF
        for name in carrier.get_fields():
            if name.startswith(("exif-", "resolution-unit")):
                image.set_type(carrier.get_typeof(name), name, carrier.get(name))

    image = with_blobs(image, {"icc-profile-data": encoding.profile, "xmp-data": b"".join(tags.xmp)})
    encoded: bytes = image.heifsave_buffer(
        compression="av1",
        Q=fidelity.quality or QUALITY,
        lossless=fidelity.lossless,
        subsample_mode="on" if fidelity.subsampled else "off",
        bitdepth=(fidelity.bits or 12) if pixels.itemsize == 2 else 8,
        effort=_EFFORT,
        keep=keep,
    )
    return encoded
