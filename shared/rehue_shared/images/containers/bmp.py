"""BMP, which is read but never written. Pillow does all but find the profile."""

import io
import struct

from rehue_shared.images.libvips import Pixels
from rehue_shared.images.memory import pillow_pixels
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.refusals import decoding
from rehue_shared.images.stored import Stored

_INFO = 14  # where the second header starts; offsets in it count from here
_EMBEDDED_PROFILE = b"DEBM"


def read(data: bytes) -> Stored:
    """Parse the header."""
    from PIL.BmpImagePlugin import BmpImageFile

    def decode() -> Pixels:
        with decoding():
            return pillow_pixels(BmpImageFile(io.BytesIO(data)))

    with decoding():
        header = BmpImageFile(io.BytesIO(data))
    profile = None
    if data[_INFO] == 124 and data[_INFO + 56 : _INFO + 60] == _EMBEDDED_PROFILE:
        start, size = struct.unpack_from("<II", data, _INFO + 112)
        profile = data[_INFO + start : _INFO + start + size]
    resolution = header.info.get("dpi", (0, 0))
    tags = Tags(resolution=resolution if all(resolution) else None)
    return Stored(header.width, header.height, decode, profile=profile, tags=tags)
