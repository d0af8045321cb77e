"""Auxiliary images: gain maps, depth maps and mattes, which lie over the photo at a resolution of their own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import field

from rehue_shared.images.attachments.gain import AppleGain, IsoGain, gain_from_bytes, gain_from_xmp
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.exif import maker_note_of
from rehue_shared.images.metadata.maker_notes import apple_headroom
from rehue_shared.images.metadata.rdf import Tree, packet_of
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.orientation import Size
from rehue_shared.images.refusals import damaged
from rehue_shared.records import record

GAIN_MAP, DEPTH_MAP, MATTES = "gain map", "depth map", "mattes"
MAX_AUXILIARIES = 16  # a portrait from an iPhone has about half as many

_PIXEL_DATA, _APPLE_GAIN = "http://ns.apple.com/pixeldatainfo/1.0/", "http://ns.apple.com/HDRGainMap/1.0/"
_APPLE_GAIN_ROLE, _DEPTH_ROLE = b"urn:com:apple:photo:2020:aux:hdrgainmap", b"urn:mpeg:hevc:2015:auxid:2"
_NAMES = {_APPLE_GAIN_ROLE: GAIN_MAP, _DEPTH_ROLE: DEPTH_MAP, b"auxiliary:depth": DEPTH_MAP, b"matte": MATTES}
_EIGHT_BIT_GRAY = int.from_bytes(b"L008")  # Core Video's name for the samples
_DESCRIPTION = re.compile(r"ns\.apple\.com/(pixeldatainfo|HDRGainMap|depth\w+|portrait\w+|semanticSegmentationMatte)/")
_CALIBRATION = re.compile("Intrinsic|Extrinsic|LensDistortion")
_MAX_HEADROOM = 2**16


@record
class Auxiliary:
    """One auxiliary image."""

    name: str
    """GAIN_MAP, DEPTH_MAP or MATTES."""
    decode: Callable[[], Pixels]
    """Returns upright uint8 pixels with one or three channels."""
    role: bytes = b""
    """The body of HEIF's `auxC` box, which starts with a URN. A gain map that is only ISO's has none."""
    gain: IsoGain | AppleGain | None = None
    alternate_colors: bytes = b""
    """The color space of the HDR rendition, as the body of HEIF's `colr` box."""
    tags: Tags = field(default_factory=Tags)
    """Its own. An output carries only their `description`."""
    extras: Sequence[str] = ()
    """The names of what else its own header holds."""

    def description(self, *, calibrated: bool) -> Tags:
        """Return the XMP that tells Apple's programs what the samples mean, with or without the lens's geometry."""
        tree = Tree(self.tags.xmp)
        for item in tree.properties():
            if not _DESCRIPTION.search(item.namespace) or (not calibrated and _CALIBRATION.search(item.name)):
                item.remove()
        if isinstance(self.gain, AppleGain):
            # Older maps leave the headroom to the maker notes, which an output may not have.
            values = {
                "apdi:AuxiliaryImageType": _APPLE_GAIN_ROLE.decode(),
                "apdi:NativeFormat": _EIGHT_BIT_GRAY,
                "apdi:StoredFormat": _EIGHT_BIT_GRAY,
                "HDRGainMap:HDRGainMapVersion": 65536,
                "HDRGainMap:HDRGainMapHeadroom": f"{self.gain.headroom:f}",
            }
            present = {item.name for item in tree.properties()}
            missing = [(name, value) for name, value in values.items() if name.partition(":")[2] not in present]
            elements = "".join(f"<{name}>{value}</{name}>" for name, value in missing)
            tree.add(packet_of({"apdi": _PIXEL_DATA, "HDRGainMap": _APPLE_GAIN}, {}, elements))
        return Tags(xmp=tuple(filter(None, [tree.serialize()])))


def name_of_role(role: bytes) -> str | None:
    """Return what an auxiliary image is, by the URN of its role."""
    return next((name for sign, name in _NAMES.items() if sign in role), None)


def identify(
    decode: Callable[[], Pixels], tags: Tags, photo: Tags, *, role: bytes = b"", iso: bytes = b""
) -> Auxiliary | None:
    """Tell what an image beside the photo is: by its HEIF role, its block of ISO 21496-1, or its XMP."""
    tree = Tree(tags.xmp)
    if not role and (kind := tree.find(_PIXEL_DATA).get("AuxiliaryImageType")):
        role = (_DEPTH_ROLE if kind.text in ("depth", "disparity") else kind.text.encode()) + b"\0"
    elif not role and tree.find(_APPLE_GAIN):
        role = _APPLE_GAIN_ROLE + b"\0"
    name = name_of_role(role)
    gain: IsoGain | AppleGain | None = gain_from_bytes(iso) or gain_from_xmp(tree)
    if name == GAIN_MAP:
        gain = gain or _apple_gain(tree, photo)
    if gain:
        return Auxiliary(GAIN_MAP, decode, role, gain, tags=tags)
    return Auxiliary(name, decode, role, tags=tags) if name and name != GAIN_MAP else None


def check_auxiliary(size: Size, photo: Size) -> None:
    """Refuse an auxiliary image that is far larger than its photo, since the pixel limit counts only that."""
    if size[0] * size[1] > 4 * max(photo[0] * photo[1], 2**20):
        raise damaged()


def _apple_gain(tree: Tree, photo: Tags) -> AppleGain | None:
    stated, note = tree.find(_APPLE_GAIN).get("HDRGainMapHeadroom"), maker_note_of(photo.exif)
    try:
        headroom = float(stated.text) if stated else apple_headroom(bytes(note.value) if note else b"")
    except ValueError:
        return None
    return AppleGain(headroom) if headroom and 1 <= headroom < _MAX_HEADROOM else None
