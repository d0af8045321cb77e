"""XMP: what an output carries of its photo's packets, and the note that says what rehue did."""

import re
from collections.abc import Sequence

from rehue_shared import __version__
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.location import holds_coordinates, names_location
from rehue_shared.images.metadata.rdf import EXTENSION_NOTE, RDF, Property, Tree, element_of, packet_of
from rehue_shared.images.metadata.regions import follow_geometry

NAMESPACE = "urn:rehue:edit:1"
"""Of the edit note. Its last part is the note's version."""

# Patterns for "namespace name". Each property goes, and is reported under the name beside it, if there is one.
_STALE = {
    r"google\.com/photos/1\.0/image/": "further pictures",
    r"google\.com/photos/dd/": "depth map",
    r"xap/1\.0/ Thumbnails$": "thumbnail",
    r"(?i)purl\.org/dc/terms/ provenance$": "content credentials",
    rf"^{NAMESPACE} |^{EXTENSION_NOTE} HasExtendedXMP$": "",
    # Pointers to attachments, which are written anew with them.
    r"hdr-gain-map|HDRGainMap|apple\.com/pixeldatainfo/": "",
    r"google\.com/photos/1\.0/(container/|camera/ (MotionPhoto|MicroVideo))": "",
}
_DEPTH_MAP = {r"google\.com/photos/1\.0/(depthmap|focus)/": "depth map"}
_COLORS = {r"photoshop/1\.0/ (ICCProfile|ColorMode)$": ""}
_MAKER_NOTES = {r"(?i)google\.com/photos/1\.0/camera/ (hdrp\w*makernote|shot_log_data)$": "maker notes"}
_CONTACTS = re.compile(r" CiAdr|ns\.useplus\.org/")  # the addresses of a creator or a licensor are rights fields


def carry_xmp(packets: Sequence[bytes], change: Change) -> tuple[bytes, list[str]]:
    """Return the packet of an output, or none if it would be empty, and the names of what was left out."""
    tree = Tree(packets)
    dropped = [] if tree.is_whole else ["unreadable XMP"]
    unwanted = {} if change.keeps_location else dict(_MAKER_NOTES)
    if change.geometry:
        unwanted |= _STALE | ({} if change.keeps_profile else _COLORS)
        unwanted |= {} if change.keeps_unread_maps else _DEPTH_MAP
    for item in tree.walk():
        key = f"{item.namespace} {item.name}"
        names = [name for pattern, name in unwanted.items() if re.search(pattern, key)]
        if not names and not change.keeps_location and not _CONTACTS.search(key) and _is_location(item):
            names.append("location")
        if names:
            item.remove()
            dropped += filter(None, names)
    for comment in [] if change.keeps_location else tree.comments():
        if names_location(comment.data) or holds_coordinates(comment.data):  # a field that was commented out
            comment.data = ""
            dropped.append("location")

    if change.geometry:
        dropped += follow_geometry(tree, change.geometry)
    if change.edit:
        note = {"version": __version__, **change.edit}
        elements = "".join(element_of(f"rehue:{name}", [value]) for name, value in note.items())
        tree.add(packet_of({"rehue": NAMESPACE}, {}, elements))
    return tree.serialize(), dropped


def note_in(packets: Sequence[bytes]) -> dict[str, str] | None:
    """Return the edit note, if there is one."""
    return {name: item.text for name, item in Tree(packets).find(NAMESPACE).items()} or None


def _is_location(item: Property) -> bool:
    return (item.namespace != RDF and names_location(item.name)) or holds_coordinates(item.text)
