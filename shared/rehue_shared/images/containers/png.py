"""PNG.

The chunks are written here because libvips writes no IPTC, and rewrites the EXIF: it loses the fields that it does
not know, and makes up others. They are read here for the colors and the blocks of metadata that libvips skips.
"""

import struct
import zlib
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyvips

from rehue_shared.errors import TooLargeError
from rehue_shared.images.libvips import Pixels, from_array
from rehue_shared.images.metadata.exif import orientation_of, read_exif, resolution_of, write_exif
from rehue_shared.images.metadata.photoshop import read_resources, write_resources
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.profiles.standards import SRGB_CURVE, SRGB_POINTS, profile_of_codes, profile_of_points
from rehue_shared.images.refusals import MAX_PARTS, animation_error, damaged
from rehue_shared.images.stored import Encoding, Stored

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_COLOR_CHUNKS = (b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"sBIT", b"bKGD", b"hIST", b"sPLT")
_KNOWN_CHUNKS = {*_PIXEL_CHUNKS, *_TEXT_CHUNKS, *_COLOR_CHUNKS, b"eXIf", b"pHYs", b"tIME", b"iDOT", b"acTL", b"fcTL"}
_EXTRAS = {b"gmAP": "gain map", b"gdAT": "gain map", b"caBX": "content credentials"}
_XMP = "XML:com.adobe.xmp"
_RAW = "Raw profile type "  # ImageMagick's way to store any block, in hexadecimal
_UNREADABLE = b"?"  # stands for a damaged block: no reader accepts it, so its loss is reported
_INCHES_A_METER = 1 / 0.0254
_MAX_INFLATED = 15 * 2**20  # of all texts together, and of a profile; a JPEG can hold one of this size
_COMPRESSION = {"compression": 2, "filter": "up"}  # on photos, 4 times as fast as the usual level 6 and 10% larger


def read(data: bytes) -> Stored:
    """Parse the chunks, and make sure that the last one is there."""
    chunks = list(islice(_chunks(data), MAX_PARTS))
    if chunks[-1][0] != b"IEND":
        raise damaged()
    found = {name: chunk[8:-4] for name, chunk in chunks}
    if b"acTL" in found and int.from_bytes(found[b"acTL"][:4]) > 1:
        raise animation_error()
    width, height = struct.unpack_from(">II", found.get(b"IHDR", b""))

    def decode() -> pyvips.Image:
        stream = b"".join([_SIGNATURE, *(chunk for name, chunk in chunks if name in _PIXEL_CHUNKS)])
        return pyvips.Image.pngload_buffer(stream, access="sequential", fail_on="error")

    texts = list(_texts([(name, bytes(chunk[8:-4])) for name, chunk in chunks if name in _TEXT_CHUNKS]))
    tags, extras = _tags(found, texts)
    extras += [_EXTRAS.get(name, "further metadata") for name in found if name not in _KNOWN_CHUNKS]
    if len(data) > len(_SIGNATURE) + sum(len(chunk) for _, chunk in chunks):
        extras.append("data after the picture")
    return Stored(
        width, height, decode, orientation=orientation_of(tags.exif), profile=_profile(found), tags=tags, extras=extras
    )


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Yield each chunk's name and the whole of it, from its length to its checksum."""
    place, name = len(_SIGNATURE), b""
    while name != b"IEND":
        size, name = struct.unpack_from(">I4s", data, place)
        if place + size + 12 > len(data) or not name.isalpha():
            raise damaged()
        yield name, memoryview(data)[place : place + size + 12]
        place += size + 12


def _inflate(packed: bytes | memoryview, limit: int) -> bytes:
    """Decompress a block of metadata."""
    try:
        block = zlib.decompressobj().decompress(packed, limit + 1)
    except zlib.error:
        return _UNREADABLE
    if len(block) > limit:
        raise TooLargeError(f"The file holds over {_MAX_INFLATED // 2**20} MiB of metadata. Export it without.")
    return block


def _texts(chunks: list[tuple[bytes, bytes]]) -> Iterator[tuple[str, bytes]]:
    room = _MAX_INFLATED
    for name, body in chunks:
        keyword, _, text = body.partition(b"\0")
        if name == b"iTXt":
            packed, text = text[:1] == b"\1", text[2:].split(b"\0", 2)[-1]  # past a language and a translated keyword
        else:
            packed, text = name == b"zTXt", text[name == b"zTXt" :]
        if packed:
            text = _inflate(text, room)
            room -= len(text)
        yield keyword.decode("latin-1"), text if name == b"iTXt" else text.decode("latin-1").encode()


def _tags(found: dict[bytes, memoryview], texts: list[tuple[str, bytes]]) -> tuple[Tags, list[str]]:
    blocks = {key.removeprefix(_RAW).lower(): _from_hex(text) for key, text in texts if key.startswith(_RAW)}
    exif = read_exif(bytes(found.get(b"eXIf", b"")) or blocks.pop("exif", None) or blocks.pop("app1", None))
    xmp = [text for key, text in texts if key == _XMP] or ([blocks.pop("xmp")] if "xmp" in blocks else [])
    wrapped_iptc, resources = read_resources(blocks.pop("8bim", b""))
    iptc, more_resources = read_resources(blocks.pop("iptc", b""))

    resolution = resolution_of(exif)
    if len(density := found.get(b"pHYs", b"")) == 9:
        across, down, in_meters = struct.unpack(">IIB", density)
        if across and down and in_meters:
            resolution = across / _INCHES_A_METER, down / _INCHES_A_METER
    plain = tuple((key, text) for key, text in texts if key != _XMP and not key.startswith(_RAW))
    tags = Tags(exif, tuple(xmp), iptc or wrapped_iptc, resolution, plain, resources or more_resources)
    return tags, ["further metadata"] if blocks else []


def _from_hex(text: bytes) -> bytes:
    try:
        return bytes.fromhex(text.replace(b"\0", b"").split(maxsplit=2)[-1].decode())  # after a name and a length
    except (ValueError, IndexError):
        return _UNREADABLE


def _profile(found: dict[bytes, memoryview]) -> bytes | None:
    """Return the profile of the first color description there is, in the order that the standard gives."""
    if b"cICP" in found:
        return profile_of_codes(*struct.unpack_from("BB", found[b"cICP"]))
    if b"iCCP" in found:
        return _inflate(bytes(found[b"iCCP"]).partition(b"\0")[2][1:], _MAX_INFLATED)
    if b"sRGB" in found or not (inverse := int.from_bytes(found.get(b"gAMA", b""))):
        return None

    gamma = 100_000 / inverse
    points = [value / 100_000 for value in struct.unpack(">8I", found[b"cHRM"])] if b"cHRM" in found else SRGB_POINTS
    if np.allclose(points, SRGB_POINTS, atol=0.01) and abs(gamma - 2.2) < 0.05:  # how many writers spell sRGB
        return None
    try:
        with np.errstate(all="raise"):
            return profile_of_points("PNG colors", points, (gamma,) if 0.1 < gamma < 10 else SRGB_CURVE)
    except (np.linalg.LinAlgError, FloatingPointError):
        return None


def write(pixels: Pixels, encoding: Encoding) -> bytes:
    """Encode gray or RGB, with or without alpha, in 8 or 16 bits."""
    bare = from_array(pixels).pngsave_buffer(keep="none", bitdepth=8 * pixels.itemsize, **_COMPRESSION)
    header, *rest = (chunk for name, chunk in _chunks(bare) if name in _PIXEL_CHUNKS)
    return b"".join([_SIGNATURE, header, *_metadata(encoding), *rest])


def _metadata(encoding: Encoding) -> Iterator[bytes]:
    tags = encoding.tags
    if encoding.profile:
        yield _chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(encoding.profile))
    if tags.resolution:
        across, down = (min(round(value * _INCHES_A_METER), 2**31 - 1) for value in tags.resolution)
        yield _chunk(b"pHYs", struct.pack(">IIB", across, down, 1))
    if tags.exif:
        yield _chunk(b"eXIf", write_exif(tags.exif))
    if block := write_resources(tags.iptc, tags.resources):
        digits = block.hex("\n", -36)
        yield _chunk(b"tEXt", f"{_RAW}iptc\0\niptc\n{len(block):8}\n{digits}\n".encode())
    for keyword, text in (*((_XMP, packet) for packet in tags.xmp), *tags.texts):
        yield _chunk(b"iTXt", keyword.encode("latin-1") + bytes(5) + text.decode(errors="replace").strip("\0").encode())


def _chunk(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)
