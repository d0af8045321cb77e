"""Moving IPTC's fields and Photoshop's rights fields to XMP, for formats that have no other place for them."""

from collections import defaultdict
from dataclasses import replace

from rehue_shared.images.metadata.iptc import read_datasets
from rehue_shared.images.metadata.photoshop import COPYRIGHT_FLAG, PATHS, RIGHTS_URL
from rehue_shared.images.metadata.rdf import Tree, element_of, packet_of
from rehue_shared.images.metadata.tags import Tags

_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
}
_PROPERTIES = {  # by the number in record 2
    5: "dc:title",
    25: "dc:subject",
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
_ARRAYS = {"dc:title": "Alt", "dc:rights": "Alt", "dc:description": "Alt", "dc:creator": "Seq", "dc:subject": "Bag"}
_CHARACTER_SET, _UTF8 = (1, 90), b"\x1b%G"
_FORMALITIES = {(1, 0), _CHARACTER_SET, (2, 0)}


def move_to_xmp(tags: Tags, *, keeps_iptc: bool) -> tuple[Tags, list[str]]:
    """Return tags without Photoshop's resources, and the names of what XMP has no property for.

    A property that the XMP has already stays as it is.
    """
    if not tags.iptc and not tags.resources:
        return tags, []
    values, dropped = defaultdict(list), []
    datasets = list(read_datasets(tags.iptc))
    encoding = "utf-8" if any((key, value) == (_CHARACTER_SET, _UTF8) for key, _, value in datasets) else "cp1252"
    for key, _, value in datasets:
        if key[0] == 2 and key[1] in _PROPERTIES:
            values[_PROPERTIES[key[1]]].append(value.decode(encoding, errors="replace"))
        elif key not in _FORMALITIES and not keeps_iptc:
            dropped.append("some IPTC fields")
    for number, _, data in tags.resources:
        if number == COPYRIGHT_FLAG and any(data):
            values["xmpRights:Marked"].append("True")
        elif number == RIGHTS_URL:
            values["xmpRights:WebStatement"].append(data.decode(errors="replace"))
        elif number != COPYRIGHT_FLAG:
            dropped.append("Photoshop's paths" if number in PATHS else "Photoshop's settings")

    tree = Tree(tags.xmp)
    present = {f"{prefix}:{name}" for prefix, namespace in _NAMESPACES.items() for name in tree.find(namespace)}
    elements = (element_of(name, texts, _ARRAYS.get(name)) for name, texts in values.items() if name not in present)
    tree.add(packet_of(_NAMESPACES, {}, "".join(elements)))
    xmp = tuple(filter(None, [tree.serialize()]))
    return replace(tags, xmp=xmp, iptc=tags.iptc if keeps_iptc else b"", resources=()), dropped
