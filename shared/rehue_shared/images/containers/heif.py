"""Reading what HEIC and AVIF share: the primary picture's description, its metadata, auxiliary images and video.

Parsed here because their decoders each tell only a part of it.
"""

import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from rehue_shared.errors import ImageError
from rehue_shared.images.attachments.auxiliary import (
    GAIN_MAP,
    MAX_AUXILIARIES,
    Auxiliary,
    check_auxiliary,
    identify,
    name_of_role,
)
from rehue_shared.images.attachments.motion import Motion, read_motion
from rehue_shared.images.attachments.samsung import read_trailer
from rehue_shared.images.boxes import BOX_HEADER_BYTES, read_boxes
from rehue_shared.images.containers.heif_items import XMP_TYPE, Item, Items, Property, read_items
from rehue_shared.images.formats import brands
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.exif import read_exif, resolution_of
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.orientation import Size, turn
from rehue_shared.images.profiles.standards import profile_of_codes
from rehue_shared.images.refusals import animation_error
from rehue_shared.images.stored import Fidelity, Stored
from rehue_shared.records import record

_SEQUENCES = {b"avis", b"msf1", b"hevc", b"hevx"}
_PICTURES = (b"av01", b"hvc1", b"grid", b"jpeg")
_ALPHA_ROLES = (b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
_KNOWN_BOXES = (b"ftyp", b"meta", b"mdat", b"mpvd", b"sefd")
_CREDENTIALS = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")  # the UUID of C2PA's box
_PADDING_PIXELS = 2**20  # more than encoders add to fill their last blocks
_RGB_MATRIX = 0  # no conversion to luma and chroma, which only lossless files skip
_UNSPECIFIED = b"\0\2\0\2\0\2"  # primaries, transfer and matrix


@record
class Primary:
    """The primary picture of a file."""

    stored: Stored
    """At its size before any cropping and turning."""
    cropped: bool
    gray: bool

    def upright(self, size: Size, decode: Callable[[], Pixels]) -> Stored:
        """Describe the picture as a decoder hands it out that crops it and turns it upright by itself."""
        if self.stored.width * self.stored.height > 2 * size[0] * size[1] + _PADDING_PIXELS:
            # Its visible size would say little about the work of decoding it, which the pixel limit bounds.
            raise ImageError("The file hides most of its pixels behind a crop. Export it again.")
        turned = self.stored.orientation
        return replace(self.stored, width=size[0], height=size[1], decode=decode, orientation=1, turned_from=turned)

    def samples(self, pixels: Pixels) -> Pixels:
        """Stretch 10 or 12 bits to 16, so that shifting back is exact, and undo a decoder's copies of gray."""
        if bits := self.stored.fidelity.bits:
            pixels = pixels | (pixels >> bits)
        return np.ascontiguousarray(pixels[..., ::3]) if self.gray and pixels.shape[2] > 2 else pixels


def read_primary(data: bytes, decode: Callable[[bytes], Pixels]) -> Primary:
    """Parse the boxes, and make sure that they are whole. `decode` gives the 8-bit pixels of a file."""
    if brands(data) & _SEQUENCES and any(box.name == b"moov" for box in read_boxes(memoryview(data))):
        raise animation_error()
    file = read_items(data)
    own, coded = file.items[file.primary], _coded(file, file.primary)
    profile, lossless = _colors(own.properties + coded.properties)
    gray, subsampled, bits = _coding(coded)
    (width, height), (tags, used) = own.size, _tags(file, file.primary)
    coded_bytes = sum(len(extent) for item in (own, *file.tiles(file.primary).values()) for extent in item.extents)
    density = coded_bytes / max(width * height, 1) if coded.kind == b"hvc1" else None

    auxiliaries, used_by_them = _auxiliaries(file, tags, decode)
    motion, appended = _motion(data, tags)
    stored = Stored(
        width,
        height,
        partial(decode, data),
        orientation=_orientation(own),
        profile=profile,
        fidelity=Fidelity(lossless, subsampled=subsampled, bits=bits if bits > 8 else None, hevc_density=density),
        tags=tags,
        auxiliaries=auxiliaries,
        motion=motion,
        extras=[*_skipped(file, used | used_by_them), *appended],
    )
    return Primary(stored, cropped=bool(own.get(b"clap")), gray=gray)


def _coded(file: Items, number: int) -> Item:
    """Return the item that tells how a picture is coded: a grid leaves that to its tiles."""
    return next(iter(file.tiles(number).values()), file.items[number])


def _tags(file: Items, number: int) -> tuple[Tags, set[int]]:
    """Return a picture's metadata, and the items that hold it. What refers to no picture is the primary one's."""
    blocks = {
        item.content_type if item.kind == b"mime" else item.kind: other
        for other, item in file.items.items()
        if number in item.links.get(b"cdsc", (file.primary,))
    }
    found = {kind: file.items[blocks[kind]].data for kind in (b"Exif", XMP_TYPE, b"iptc") if kind in blocks}
    exif, xmp = read_exif(found.get(b"Exif")), (found[XMP_TYPE],) if XMP_TYPE in found else ()
    return Tags(exif, xmp, found.get(b"iptc", b""), resolution_of(exif)), {blocks[kind] for kind in found}


def _colors(properties: list[Property]) -> tuple[bytes | None, bool]:
    """Return the profile, and whether the picture is lossless."""
    found = {body[:4]: body[4:] for name, body, _ in reversed(properties) if name == b"colr"}
    primaries, transfer, matrix = struct.unpack_from(">HHH", found.get(b"nclx", _UNSPECIFIED))
    named = profile_of_codes(primaries, transfer)
    return found.get(b"prof") or found.get(b"rICC") or named, matrix == _RGB_MATRIX


def _coding(item: Item) -> tuple[bool, bool, int]:
    """Return whether the picture is gray, whether its color is subsampled, and its bits a sample."""
    if item.get(b"av1C"):
        (flags,) = struct.unpack_from("2xB", item.get(b"av1C"))
        return bool(flags & 0x10), bool(flags & 0x04), 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    chroma, depth = struct.unpack_from("16xBB", item.get(b"hvcC"))
    return chroma & 3 == 0, chroma & 3 <= 1, 8 + (depth & 7)


def _orientation(item: Item) -> int:
    """Return what rotation and mirroring add up to, numbered as in EXIF, whose own field does not count here."""
    corners = np.array([[1, 2], [4, 3]])
    for name, body, _ in item.properties:
        if name == b"irot":
            corners = np.rot90(corners, int.from_bytes(body[:1]) & 3)
        elif name == b"imir":
            corners = np.flip(corners, int.from_bytes(body[:1]) & 1)
    # By the stored corners, numbered clockwise, that end up at the top left and the top right.
    return {(1, 2): 1, (2, 1): 2, (3, 4): 3, (4, 3): 4, (1, 4): 5, (4, 1): 6, (3, 2): 7, (2, 3): 8}[tuple(corners[0])]


def _auxiliaries(file: Items, photo: Tags, decode: Callable[[bytes], Pixels]) -> tuple[list[Auxiliary], set[int]]:
    """Return the auxiliary images, and the items that hold them. One gain map may be both Apple's and ISO's."""

    def pixels(number: int) -> Pixels:
        primary = file.items[file.primary]
        check_auxiliary(file.items[number].size, primary.size)
        decoded = decode(file.alone(number))[..., :3]
        is_gray = (decoded == decoded[..., :1]).all()  # libvips stores gray in three channels
        return turn(np.ascontiguousarray(decoded[..., :1] if is_gray else decoded), _orientation(primary))

    tone_maps = {
        item.links[b"dimg"][-1]: number
        for number, item in file.pointing_at(file.primary, b"dimg").items()
        if item.kind == b"tmap"
    }
    auxiliaries, used = [], set()
    for number in [*dict.fromkeys([*tone_maps, *file.pointing_at(file.primary, b"auxl")])][:MAX_AUXILIARIES]:
        tone_map = file.items[tone_maps[number]] if number in tone_maps else Item(b"")
        tags, blocks = _tags(file, number)
        role, iso = file.items[number].get(b"auxC")[4:], tone_map.data[1:]  # each after its version
        if found := identify(partial(pixels, number), tags, photo, role=role, iso=iso):
            auxiliaries.append(replace(found, alternate_colors=tone_map.get(b"colr")))
            used |= {number, tone_maps.get(number, number), *blocks}
    return auxiliaries, used


def _skipped(file: Items, used: set[int]) -> Iterator[str]:
    """Name the items that are not read."""
    parts = {part for item in file.items.values() for part in item.links.get(b"dimg", ())}
    for number in sorted(file.items.keys() - used - parts - {file.primary}):
        item = file.items[number]
        role = item.get(b"auxC")[4:]
        if item.kind == b"tmap":
            yield GAIN_MAP
        elif b"thmb" in item.links:
            yield "thumbnail"
        elif item.kind not in _PICTURES:
            yield "further metadata"
        elif not role.startswith(_ALPHA_ROLES):
            yield name_of_role(role) or "further pictures"


def _motion(data: bytes, tags: Tags) -> tuple[Motion, list[str]]:
    """Return what follows the pictures, and the names of the boxes there that are not read."""
    records, records_start = read_trailer(data)
    video, names, end = b"", [], 0
    for name, body, _, end in read_boxes(memoryview(data)):
        if name == b"mpvd":  # Samsung's box may be inside it, after the video
            video = data[end - len(body) : min(end, records_start - BOX_HEADER_BYTES) if records else end]
        elif name not in _KNOWN_BOXES and any(body):
            names.append("content credentials" if body[:16] == _CREDENTIALS else "further metadata")
    if any(data[end:records_start]):
        names.append("data after the picture")
    return read_motion(video, records, tags.xmp), names
