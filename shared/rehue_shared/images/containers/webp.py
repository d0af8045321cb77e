"""WebP.

The chunks are written here because libvips rewrites the EXIF: it loses the fields that it does not know, and makes
up others. They are read here to tell a lossless file, and the chunks that libvips skips.
"""

import struct
from collections.abc import Iterator
from itertools import islice

import pyvips

from rehue_shared.images.libvips import Pixels, from_array
from rehue_shared.images.metadata.exif import orientation_of, read_exif, resolution_of, write_exif
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.refusals import MAX_PARTS, animation_error, damaged
from rehue_shared.images.stored import Encoding, Fidelity, Stored

QUALITY = 95  # shows no loss
_LOSSY = {"effort": 2}  # twice as fast as the usual 4, and 2% larger
_LOSSLESS = {"lossless": True, "exact": True, "effort": 0, "Q": 25}  # 8 times as fast as usual, and 20% larger
_PIXEL_CHUNKS = (b"ALPH", b"VP8 ", b"VP8L")
_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04}
_HAS_ALPHA = 0x10


def read(data: bytes) -> Stored:
    """Parse the chunks, and make sure that they are whole."""
    found = dict(islice(_chunks(data), MAX_PARTS))
    if b"ANMF" in found:
        raise animation_error()

    def decode() -> pyvips.Image:
        return pyvips.Image.webpload_buffer(data, access="sequential", fail_on="error")

    header, exif = decode(), read_exif(bytes(found.get(b"EXIF", b"")))
    lossless = b"VP8L" in found
    skipped = sorted(found.keys() - {b"VP8X", *_PIXEL_CHUNKS, *_FLAGS})
    extras = ["content credentials" if name == b"C2PA" else "further metadata" for name in skipped]
    if any(data[8 + int.from_bytes(data[4:8], "little") :]):
        extras.append("data after the picture")
    return Stored(
        header.width,
        header.height,
        decode,
        orientation=orientation_of(exif),
        profile=bytes(found.get(b"ICCP", b"")) or None,
        fidelity=Fidelity(lossless=lossless, subsampled=not lossless),
        tags=Tags(exif, (bytes(found[b"XMP "]),) if b"XMP " in found else (), resolution=resolution_of(exif)),
        extras=extras,
    )


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    place, end = 12, 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        raise damaged()
    while place + 8 <= end:
        name, size = struct.unpack_from("<4sI", data, place)
        if not name.isascii() or not name[0]:
            raise damaged()
        yield name, memoryview(data)[place + 8 : place + 8 + size]
        place += 8 + size + size % 2


def write(pixels: Pixels, encoding: Encoding) -> bytes:
    """Encode uint8 pixels, with or without alpha."""
    fidelity, tags = encoding.fidelity, encoding.tags
    options = _LOSSLESS if fidelity.lossless else {**_LOSSY, "Q": fidelity.quality or QUALITY}
    bare = from_array(pixels).webpsave_buffer(keep="none", smart_subsample=not fidelity.subsampled, **options)

    exif = tags.exif_with_resolution()
    chunks = {b"ICCP": encoding.profile or b""}
    chunks |= {name: bytes(body) for name, body in _chunks(bare) if name in _PIXEL_CHUNKS}
    chunks |= {b"EXIF": write_exif(exif) if exif else b"", b"XMP ": b"".join(tags.xmp)}
    height, width, channels = pixels.shape
    flags = sum(flag for name, flag in _FLAGS.items() if chunks[name]) + _HAS_ALPHA * (channels in (2, 4))
    canvas = struct.pack("<I", flags) + (width - 1).to_bytes(3, "little") + (height - 1).to_bytes(3, "little")
    body = b"".join(_chunk(name, body) for name, body in ({b"VP8X": canvas} | chunks).items() if body)
    return _chunk(b"RIFF", b"WEBP" + body)


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)
