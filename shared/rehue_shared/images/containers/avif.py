"""AVIF, through Pillow and libvips."""

import io
from dataclasses import replace

import pyvips

from rehue_shared.images.containers.heif import read_primary
from rehue_shared.images.containers.heif_writing import assemble
from rehue_shared.images.formats import Format
from rehue_shared.images.libvips import Pixels, from_array, to_array, with_profile
from rehue_shared.images.memory import pillow_pixels
from rehue_shared.images.refusals import decoding
from rehue_shared.images.stored import Encoding, Fidelity, Stored

QUALITY = 92  # as close to the pixels as a JPEG of quality 95
_EFFORT = 0  # at this quality, more effort takes many times as long and saves nothing


def read(data: bytes) -> Stored:
    """Parse the header, and choose between Pillow's decoder, which is 3 times as fast, and the one that does all."""
    primary = read_primary(data, _decode_plain)
    if not primary.stored.fidelity.bits and not primary.cropped:
        return replace(primary.stored, decode=lambda: primary.samples(_decode_plain(data)))

    def load() -> pyvips.Image:
        return pyvips.Image.heifload_buffer(data, access="sequential", fail_on="error")

    header = load()
    return primary.upright((header.width, header.height), lambda: primary.samples(to_array(load())))


def _decode_plain(data: bytes) -> Pixels:
    from PIL.AvifImagePlugin import AvifImageFile

    with decoding():
        return pillow_pixels(AvifImageFile(io.BytesIO(data)))


def write(pixels: Pixels, encoding: Encoding) -> bytes:
    """Encode uint8 pixels in 8 bits, and uint16 pixels in 10 or 12."""
    picture = _encode(pixels, encoding.fidelity, encoding.profile)
    return assemble(picture, encoding, lambda image: _encode(image, encoding.fidelity, None), Format.AVIF)


def _encode(pixels: Pixels, fidelity: Fidelity, profile: bytes | None) -> bytes:
    encoded: bytes = with_profile(from_array(pixels), profile).heifsave_buffer(
        compression="av1",
        Q=fidelity.quality or QUALITY,
        lossless=fidelity.lossless,
        subsample_mode="on" if fidelity.subsampled else "off",
        bitdepth=(fidelity.bits or 12) if pixels.itemsize == 2 else 8,
        effort=_EFFORT,
        keep="icc",
    )
    return encoded
