"""AVIF."""

import io

import pyvips

from rehue_shared.images.containers.heif import (
    Primary,
    check_crop,
    read_primary,
    replace_exif,
    to_full_range,
    without_copies_of_gray,
)
from rehue_shared.images.libvips import Pixels, from_array, to_array, with_blobs
from rehue_shared.images.memory import pillow_pixels
from rehue_shared.images.metadata.exif import write_exif
from rehue_shared.images.stored import Encoding, Stored

QUALITY = 92  # as close to the pixels as a JPEG of quality 95
_EFFORT = 0  # at this quality, more effort takes many times as long and saves nothing


def read(data: bytes) -> Stored:
    """Parse the header, and choose between Pillow's decoder, which is 3 times as fast, and the one that does all."""
    primary = read_primary(data)
    if primary.fidelity.bits or primary.cropped:
        header = pyvips.Image.heifload_buffer(data)  # crops the picture and turns it upright by itself
        width, height, orientation, decoder = header.width, header.height, 1, _decode_any
        check_crop(primary, width, height)
    else:
        width, height, orientation, decoder = primary.width, primary.height, primary.orientation, _decode_plain

    return Stored(
        width,
        height,
        lambda: without_copies_of_gray(decoder(data, primary), primary),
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
    image = with_blobs(from_array(pixels), {"icc-profile-data": encoding.profile, "xmp-data": b"".join(tags.xmp)})
    keep = pyvips.ForeignKeep.ICC | pyvips.ForeignKeep.XMP
    block = write_exif(exif) if (exif := tags.exif_with_resolution()) else b""
    if block:
        # libvips would rewrite the EXIF and lose the fields that it does not know, so it only makes room for it.
        image.set_type(pyvips.GValue.gstr_type, "exif-ifd0-ImageDescription", "." * len(block))
        keep |= pyvips.ForeignKeep.EXIF
    encoded: bytes = image.heifsave_buffer(
        compression="av1",
        Q=fidelity.quality or QUALITY,
        lossless=fidelity.lossless,
        subsample_mode="on" if fidelity.subsampled else "off",
        bitdepth=(fidelity.bits or 12) if pixels.itemsize == 2 else 8,
        effort=_EFFORT,
        keep=keep,
    )
    return replace_exif(encoded, block) if block else encoded
