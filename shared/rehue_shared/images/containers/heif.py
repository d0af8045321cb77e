"""The boxes that HEIC and AVIF share: what they say of the primary picture, which their decoders do not all tell."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rehue_shared.errors import ImageError
from rehue_shared.images.formats import brands
from rehue_shared.images.libvips import Pixels, damaged
from rehue_shared.images.metadata.exif import read_exif, resolution_of
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.profiles.standards import profile_of_codes
from rehue_shared.images.stored import MAX_PARTS, Fidelity, animation_error

_SEQUENCES = {b"avis", b"msf1", b"hevc", b"hevx"}
_AUXILIARIES = {b"gainmap": "gain map", b"depth": "depth map", b"auxid:2": "depth map", b"matte": "mattes"}
_ITEMS = {b"tmap": "gain map"}
_PICTURES = (b"av01", b"hvc1", b"grid")
_PADDING_PIXELS = 2**20  # more than encoders add to fill their last blocks
_RGB_MATRIX = 0  # no conversion to luma and chroma, which only lossless files skip

_Boxes = list[tuple[bytes, memoryview]]


@dataclass(frozen=True)
class Primary:
    """The primary picture of a file."""

    width: int
    height: int
    """Both before any cropping and turning."""
    orientation: int
    """What its rotation and mirroring add up to, numbered as in EXIF, whose own field does not count here."""
    cropped: bool
    gray: bool
    profile: bytes | None
    fidelity: Fidelity
    tags: Tags
    extras: list[str]


def read_primary(data: bytes) -> Primary:
    """Parse the boxes, and make sure that they are whole."""
    top = dict(_boxes(memoryview(data)))
    if b"moov" in top and brands(data) & _SEQUENCES:
        raise animation_error()
    meta = dict(_boxes(top[b"meta"][4:]))
    primary, kinds, links = int.from_bytes(meta[b"pitm"][4:]), _kinds(meta[b"iinf"]), _links(meta.get(b"iref"))
    properties = _properties(meta[b"iprp"])
    tiles = [targets[0] for name, item, targets in links if name == b"dimg" and item == primary]
    own = properties[primary]
    inherited = own + (properties.get(tiles[0], []) if tiles else [])  # a grid leaves its coding to its tiles

    profile, lossless = _colors(inherited)
    gray, subsampled, bits = _coding(dict(inherited))
    unrelated = {item for _, item, targets in links if primary not in targets}
    blocks = {kinds[item]: block for item, block in _blocks(data, meta, kinds) if item not in unrelated}
    exif = read_exif(blocks.get(b"Exif"))
    width, height = struct.unpack_from(">4xII", dict(own)[b"ispe"])
    return Primary(
        width,
        height,
        orientation=_orientation(own),
        cropped=b"clap" in dict(own),
        gray=gray,
        profile=profile,
        fidelity=Fidelity(lossless=lossless, subsampled=subsampled, bits=bits if bits > 8 else None),
        tags=Tags(exif, (blocks[b"xmp"],) if b"xmp" in blocks else (), blocks.get(b"iptc", b""), resolution_of(exif)),
        extras=_extras(primary, kinds, links, properties) + ["motion video"] * (b"mpvd" in top),
    )


def replace_exif(data: bytes, exif: bytes) -> bytes:
    """Put an EXIF block in the place of a file's own, which must be at least as long."""
    meta = dict(_boxes(dict(_boxes(memoryview(data)))[b"meta"][4:]))
    kinds = _kinds(meta[b"iinf"])
    old = next(block for item, block in _blocks(data, meta, kinds) if kinds[item] == b"Exif")
    return data.replace(old, (bytes(4) + exif).ljust(len(old), b"\0"))  # four bytes count a prefix, and there is none


def check_crop(primary: Primary, width: int, height: int) -> None:
    """Refuse a picture whose visible size says little about the work of decoding it, which the pixel limit bounds."""
    if primary.width * primary.height > 2 * width * height + _PADDING_PIXELS:
        raise ImageError("The file hides most of its pixels behind a crop. Export it again.")


def without_copies_of_gray(pixels: Pixels, primary: Primary) -> Pixels:
    """Return one channel for a gray picture that its decoder spread over three, and alpha if there is one."""
    return np.ascontiguousarray(pixels[..., ::3]) if primary.gray and pixels.shape[2] > 2 else pixels


def to_full_range(pixels: Pixels, bits: int) -> Pixels:
    """Stretch samples whose high `bits` of 16 are set, so that the greatest is 65535. Shifting back is exact."""
    return np.asarray(pixels | (pixels >> bits))


def _boxes(view: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    place = 0
    for _ in range(MAX_PARTS):
        if place + 8 > len(view):
            return
        size, name = struct.unpack_from(">I4s", view, place)
        start = place + (16 if size == 1 else 8)
        end = place + (int.from_bytes(view[place + 8 : start]) if size == 1 else size or len(view) - place)
        if not start <= end <= len(view):
            if name in (b"meta", b"mdat"):
                raise damaged()
            return  # some phones append data that is no box
        yield name, view[start:end]
        place = end


class _Numbers:
    """Reads big-endian integers one after another, from behind a box's version and flags."""

    def __init__(self, box: memoryview) -> None:
        self.version, self._box, self._place = box[0], box, 4

    def take(self, size: int) -> int:
        self._place += size
        if self._place > len(self._box):
            raise damaged()
        return int.from_bytes(self._box[self._place - size : self._place])


def _kinds(box: memoryview) -> dict[int, bytes]:
    """Return the type of each item. XMP's is b"xmp"."""
    kinds = {}
    for _, entry in _boxes(box[8 if box[0] else 6 :]):
        item, kind = struct.unpack_from(">4xI2x4s" if entry[0] == 3 else ">4xH2x4s", entry)
        kinds[item] = b"xmp" if b"application/rdf+xml" in bytes(entry) else kind
    return kinds


def _links(box: memoryview | None) -> list[tuple[bytes, int, tuple[int, ...]]]:
    """Return each reference between items: its kind, its item, and the items that it points to."""
    if not box:
        return []
    code, links = "I" if box[0] else "H", []
    for name, link in _boxes(box[4:]):
        item, count = struct.unpack_from(f">{code}H", link)
        links.append((name, item, struct.unpack_from(f">{count}{code}", link, struct.calcsize(f">{code}H"))))
    return links


def _properties(box: memoryview) -> dict[int, _Boxes]:
    """Return the properties of each item, in the order in which they apply."""
    found = dict(_boxes(box))
    listed, numbers = list(_boxes(found[b"ipco"])), _Numbers(found[b"ipma"])
    size, mask = (2, 0x7FFF) if found[b"ipma"][3] & 1 else (1, 0x7F)
    properties = {}
    for _ in range(numbers.take(4)):
        item = numbers.take(4 if numbers.version else 2)
        indices = [numbers.take(size) & mask for _ in range(numbers.take(1))]
        properties[item] = [listed[index - 1] for index in indices if index]
    return properties


def _blocks(data: bytes, meta: dict[bytes, memoryview], kinds: dict[int, bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield the items that are metadata, with their contents."""
    numbers = _Numbers(meta[b"iloc"])
    sizes, version, room = numbers.take(2), numbers.version, len(data)
    offset_size, length_size, base_size, index_size = (sizes >> shift & 15 for shift in (12, 8, 4, 0))
    for _ in range(numbers.take(4 if version == 2 else 2)):
        item = numbers.take(4 if version == 2 else 2)
        store = meta[b"idat"] if version and numbers.take(2) & 15 == 1 else memoryview(data)
        numbers.take(2)
        base, extents = numbers.take(base_size), []
        for _ in range(min(numbers.take(2), 2**16 if length_size else 1)):
            numbers.take(index_size if version else 0)
            start, length = base + numbers.take(offset_size), numbers.take(length_size)
            if start + length > len(store):
                raise damaged()
            extents.append(store[start : start + length])
        if kinds.get(item) in (b"Exif", b"xmp", b"iptc") and (room := room - sum(map(len, extents))) >= 0:
            yield item, b"".join(extents)


def _colors(properties: _Boxes) -> tuple[bytes | None, bool]:
    """Return the profile, and whether the picture is lossless."""
    found = {bytes(box[:4]): bytes(box[4:]) for name, box in reversed(properties) if name == b"colr"}
    primaries, transfer, matrix = struct.unpack_from(">HHH", found.get(b"nclx", b"\0\2\0\2\0\2"))  # 2: unspecified
    named = profile_of_codes(primaries, transfer)
    return found.get(b"prof") or found.get(b"rICC") or named, matrix == _RGB_MATRIX


def _coding(properties: dict[bytes, memoryview]) -> tuple[bool, bool, int]:
    """Return whether the picture is gray, whether its color is subsampled, and its bits a sample."""
    if b"av1C" in properties:
        flags = properties[b"av1C"][2]
        return bool(flags & 0x10), bool(flags & 0x04), 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    chroma, bits = properties[b"hvcC"][16] & 3, 8 + (properties[b"hvcC"][17] & 7)
    return chroma == 0, chroma <= 1, bits


def _orientation(properties: _Boxes) -> int:
    corners = np.array([[1, 2], [4, 3]])
    for name, box in properties:
        if name == b"irot":
            corners = np.rot90(corners, box[0] & 3)
        elif name == b"imir":
            corners = np.flip(corners, box[0] & 1)
    # By the stored corners, numbered clockwise, that end up at the top left and the top right.
    return {(1, 2): 1, (2, 1): 2, (3, 4): 3, (4, 3): 4, (1, 4): 5, (4, 1): 6, (3, 2): 7, (2, 3): 8}[tuple(corners[0])]


def _extras(
    primary: int,
    kinds: dict[int, bytes],
    links: list[tuple[bytes, int, tuple[int, ...]]],
    properties: dict[int, _Boxes],
) -> list[str]:
    roles = b" ".join(box for boxes in properties.values() for name, box in boxes if name == b"auxC")
    extras = [name for sign, name in _AUXILIARIES.items() if sign in roles]
    extras += [name for kind, name in _ITEMS.items() if kind in kinds.values()]
    extras += ["thumbnail" for name, _, _ in links if name == b"thmb"]
    attached = {item for name, item, _ in links if name != b"dimg"}
    attached.update(target for name, _, targets in links if name == b"dimg" for target in targets)
    return extras + ["further pictures" for item in kinds.keys() - attached - {primary} if kinds[item] in _PICTURES]
