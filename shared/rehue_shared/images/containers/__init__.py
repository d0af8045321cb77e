"""One module for each format, and the table of them.

Each calls its own decoder by name, so none of the other loaders of libvips or Pillow ever sees a user's bytes. The
codecs are the libraries'. The containers around them are read and written here, and each module says why. Those
that need Pillow or pillow-heif import them on first use, since that is slow.
"""

from collections.abc import Iterable
from typing import Protocol

from rehue_shared.images.containers import avif, bmp, gif, heic, jpeg, jpeg_writing, png, tiff, webp
from rehue_shared.images.formats import Format
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.stored import Encoding, Fidelity, Stored


class Reader(Protocol):
    def read(self, data: bytes) -> Stored:
        """Parse the header, and decode no pixels."""


class WholeWriter(Protocol):
    def write(self, pixels: Pixels, encoding: Encoding) -> bytes:
        """Encode a whole picture."""


class BandWriter(Protocol):
    """Encodes bands one by one, so that the pixels are never in memory all at once."""

    def write_band(self, pixels: Pixels, fidelity: Fidelity) -> bytes:
        """Encode BAND_ROWS rows, or the last few. Several threads may call this at once."""

    def join_bands(self, bands: Iterable[bytes], height: int, encoding: Encoding) -> bytes:
        """Make a file of the encoded bands, from top to bottom."""


READERS: dict[Format, Reader] = {
    Format.JPEG: jpeg,
    Format.PNG: png,
    Format.WEBP: webp,
    Format.TIFF: tiff,
    Format.AVIF: avif,
    Format.HEIC: heic,
    Format.BMP: bmp,
    Format.GIF: gif,
}
WHOLE_WRITERS: dict[Format, WholeWriter] = {Format.PNG: png, Format.WEBP: webp, Format.AVIF: avif, Format.HEIC: heic}
BAND_WRITERS: dict[Format, BandWriter] = {Format.JPEG: jpeg_writing, Format.TIFF: tiff}
