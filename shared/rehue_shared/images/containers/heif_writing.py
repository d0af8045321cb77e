"""Adding the metadata, the auxiliary images and the video to the picture of a HEIC or AVIF encoder.

Put together here because neither encoder can write a gain map. libvips's would also rewrite the EXIF, and lose the
fields that it does not know.
"""

import struct
from collections.abc import Callable
from dataclasses import replace

from rehue_shared.images.attachments.auxiliary import Auxiliary
from rehue_shared.images.attachments.gain import IsoGain
from rehue_shared.images.attachments.motion import Motion, directory_of
from rehue_shared.images.attachments.samsung import write_trailer
from rehue_shared.images.boxes import BOX_HEADER_BYTES, write_box
from rehue_shared.images.containers.heif_items import XMP_TYPE, Item, Items, Property, read_items, write_items
from rehue_shared.images.formats import Format
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.exif import write_exif
from rehue_shared.images.metadata.rdf import Tree
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.stored import Encoding

_ANY_HDR = b"nclx\0\2\0\x10\0\2\x80"  # the PQ curve, and nothing else specified


def assemble(picture: bytes, encoding: Encoding, encode: Callable[[Pixels], bytes], format: Format) -> bytes:
    """Return the whole file. `encode` makes a bare one of each auxiliary image, as it made `picture`."""
    file, tags, motion = read_items(picture), encoding.tags, encoding.motion
    if motion.video:
        length = len(_trailer(motion, 0)) - BOX_HEADER_BYTES
        parts = [("Primary", format.media_type, 0, BOX_HEADER_BYTES), ("MotionPhoto", motion.media_type, length, 0)]
        pointers = [motion.pointer(length, in_jpeg=False), directory_of(parts)]
        tags = replace(tags, xmp=(Tree([*tags.xmp, *pointers]).serialize(),))
    _add_tags(file, file.primary, tags)
    for auxiliary in encoding.auxiliaries:
        _add_auxiliary(file, file.adopt(read_items(encode(auxiliary.decode()))), auxiliary)
    data = write_items(file)
    return data + _trailer(motion, len(data))


def _add_tags(file: Items, number: int, tags: Tags) -> None:
    exif = tags.exif_with_resolution()
    blocks = [
        (b"Exif", b"", b"\0\0\0\6Exif\0\0" + write_exif(exif) if exif else b""),  # four bytes count the prefix
        (b"mime", XMP_TYPE, b"".join(tags.xmp)),
        (b"iptc", b"", tags.iptc),
    ]
    for kind, content_type, block in blocks:
        if block:
            file.add(Item(kind, [block], content_type, hidden=True, links={b"cdsc": (number,)}))


def _add_auxiliary(file: Items, number: int, auxiliary: Auxiliary) -> None:
    item, primary = file.items[number], file.items[file.primary]
    item.hidden = True
    _add_tags(file, number, auxiliary.tags)
    if auxiliary.role:
        item.properties.insert(0, Property(b"auxC", bytes(4) + auxiliary.role, essential=True))
        item.links[b"auxl"] = (file.primary,)
    if isinstance(auxiliary.gain, IsoGain):
        visible = struct.unpack_from(">I4xI", primary.get(b"clap")) if primary.get(b"clap") else primary.size
        properties = [
            Property(b"ispe", struct.pack(">4xII", *visible)),
            Property(b"colr", auxiliary.alternate_colors or _ANY_HDR),
        ]
        block, links = b"\0" + auxiliary.gain.to_bytes(), {b"dimg": (file.primary, number)}
        file.alternatives = file.add(Item(b"tmap", [block], properties=properties, links=dict(links))), file.primary
        file.file_type += b"tmap"


def _trailer(motion: Motion, place: int) -> bytes:
    """Return the boxes that follow the pictures, at `place`. Samsung's record of the video only points at it."""
    pointer = b"mpv2" + struct.pack(">II", place + BOX_HEADER_BYTES, len(motion.video))
    records = write_box(b"sefd", write_trailer(motion.records, pointer)[0]) if motion.records else b""
    return write_box(b"mpvd", motion.video) + records if motion.video else records
