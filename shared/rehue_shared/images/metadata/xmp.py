"""XMP: filtering a photo's packets, and the note that says what rehue did."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from rehue_shared import __version__
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.orientation import swaps_axes, turn_point

NAMESPACE = "urn:rehue:edit:1"
"""Of the edit note. Its last part is the note's version."""

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_XMLNS = "http://www.w3.org/2000/xmlns/"
_NOTE = "http://ns.adobe.com/xmp/note/"
_AREAS = ("http://ns.adobe.com/xmp/sType/Area#", "http://ns.adobe.com/xap/1.0/sType/Dimensions#")
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'
_PACKET = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{}<?xpacket end="w"?>'
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_DEPTH = 64  # far more than any schema nests, and far less than Python's stack

# Patterns for "namespace name". Each property goes, and is reported under the name beside it, if there is one.
_STALE = {
    r"hdr-gain-map|HDRGainMap": "gain map",
    r"google\.com/photos/(1\.0/(depthmap|image|focus)|dd)/": "depth map",
    r"google\.com/photos/1\.0/camera/ (MotionPhoto|MicroVideo)": "motion video",
    r"xap/1\.0/ Thumbnails$": "thumbnail",
    r"google\.com/photos/1\.0/container/|apple\.com/pixeldatainfo/": "",
    rf"^{NAMESPACE} |^{_NOTE} HasExtendedXMP$": "",
}
_COLORS = {r"photoshop/1\.0/ (ICCProfile|ColorMode)$": ""}
_LOCATION = {
    r"(?i) \w*(gps|latitude|longt?itude|altitude|location|geotag|geohash)\w*$": "location",
    r"(?i) (city|state|provincestate|country|countrycode|countryname|worldregion)$": "location",
    r"(?i)google\.com/photos/1\.0/camera/ (hdrp\w*makernote|shot_log_data)$": "maker notes",
}
_REGIONS = {r"schemas/regions/ Regions$|microsoft\.com/photo/1\.2/ RegionInfo$| ImageRegion$": "face regions"}

_Property = minidom.Element | minidom.Attr


def carry_xmp(packets: Sequence[bytes], change: Change) -> tuple[bytes, list[str]]:
    """Return the packet of an output, or none if it would be empty, and the names of what was left out."""
    document, dropped = _merged(packets)
    unwanted = _STALE | ({} if change.keeps_location else _LOCATION) | ({} if change.keeps_profile else _COLORS)
    unwanted |= _REGIONS if change.reframed else {}
    width, height = change.size
    current = {"Orientation": 1, "ImageWidth": width, "ImageLength": height}
    current |= {"PixelXDimension": width, "PixelYDimension": height}
    for owner, item in list(_properties(_root(document))):
        key = f"{item.namespaceURI} {item.localName}"
        if names := [name for pattern, name in unwanted.items() if re.search(pattern, key)]:
            _remove(owner, item)
            dropped += filter(None, names)
        elif item.localName in current and re.search(r"adobe\.com/(tiff|exif)/", key):
            _set_text(document, item, str(current[item.localName]))

    if change.orientation != 1:
        _turn_regions(document, change.orientation)
    if change.edit:
        _describe(document, "rehue", NAMESPACE, {"version": __version__, **change.edit})
    return (_written(document) if _root(document).hasChildNodes() else b""), dropped


def _turn_regions(document: minidom.Document, orientation: int) -> None:
    """Make the areas of tagged faces, which refer to the picture as it was stored, follow it upright."""
    for owner in list(document.getElementsByTagName("*")):
        items = {item.localName: item for _, item in _own_properties(owner) if item.namespaceURI in _AREAS}
        texts = {name: _text(item) for name, item in items.items()}
        if swaps_axes(orientation) and texts.keys() >= {"w", "h"}:
            texts["w"], texts["h"] = texts["h"], texts["w"]
        with suppress(KeyError, ValueError):
            texts["x"], texts["y"] = (
                f"{value:.6f}" for value in turn_point(float(texts["x"]), float(texts["y"]), orientation)
            )
        for name, item in items.items():
            _set_text(document, item, texts[name])


def split_xmp(packet: bytes, limit: int) -> tuple[bytes, bytes, bytes]:
    """Move a packet's largest properties to an extension until it is at most `limit` bytes long.

    Returns the packet, the extension and the digest that ties them together, as JPEG files need them.
    """
    from hashlib import md5  # slow to import, and few packets are this long

    document, extension = minidom.parseString(packet), minidom.parseString(packet)
    pairs = zip(_top_properties(document), _top_properties(extension), strict=True)
    excess = len(packet) + 256 - limit  # 256: room for the pointer to the extension
    for (owner, item), twin in sorted(pairs, key=lambda pair: _length(pair[0][1]), reverse=True):
        if excess > 0:
            excess -= _length(item)
            _remove(owner, item)
        else:
            _remove(*twin)
    rest = _xml(extension).encode()
    digest = md5(rest, usedforsecurity=False).hexdigest().upper()
    _describe(document, "xmpNote", _NOTE, {"HasExtendedXMP": digest})
    return _written(document), rest, digest.encode()


def _merged(packets: Sequence[bytes]) -> tuple[minidom.Document, list[str]]:
    """Gather the descriptions of all packets in one document, each declaring the namespaces that it inherited."""
    document, dropped = minidom.parseString(_EMPTY), []
    for packet in packets:
        if (root := _parsed(packet)) is None:
            dropped.append("unreadable XMP")
            continue
        for description in _elements(root):
            ancestor: object = root
            while isinstance(ancestor, minidom.Element):
                for (namespace, name), value in ancestor.attributes.itemsNS():
                    if (
                        namespace == _XMLNS
                        and name not in ("x", "rdf")
                        and not description.hasAttributeNS(_XMLNS, name)
                    ):
                        description.setAttributeNS(_XMLNS, "xmlns" if name == "xmlns" else f"xmlns:{name}", value)
                ancestor = ancestor.parentNode
            _root(document).appendChild(document.importNode(description, True))
    return document, dropped


def _parsed(packet: bytes) -> minidom.Element | None:
    if b"<!DOCTYPE" in packet.replace(b"\0", b""):  # XMP has no entities, and they can expand without bound
        return None
    try:
        document = minidom.parseString(packet[: packet.rfind(b">") + 1].lstrip())
    except (ExpatError, LookupError, ValueError):
        return None
    level = _elements(document)
    for _ in range(_MAX_DEPTH):
        level = [child for element in level for child in _elements(element)]
    return None if level else next(iter(document.getElementsByTagNameNS(_RDF, "RDF")), None)


def _root(document: minidom.Document) -> minidom.Element:
    return _elements(_elements(document)[0])[0]


def _elements(parent: minidom.Element | minidom.Document) -> list[minidom.Element]:
    return [child for child in parent.childNodes if isinstance(child, minidom.Element)]


def _own_properties(element: minidom.Element) -> list[tuple[minidom.Element, _Property]]:
    """XMP may write a property as an attribute or as a child element."""
    items: list[_Property] = [item for item in element.attributes.values() if item.namespaceURI not in (_XMLNS, _RDF)]
    return [(element, item) for item in items + _elements(element)]


def _properties(element: minidom.Element) -> Iterator[tuple[minidom.Element, _Property]]:
    yield from _own_properties(element)
    for child in _elements(element):
        yield from _properties(child)


def _top_properties(document: minidom.Document) -> list[tuple[minidom.Element, _Property]]:
    return [pair for description in _elements(_root(document)) for pair in _own_properties(description)]


def _length(item: _Property) -> int:
    return len((item.value if isinstance(item, minidom.Attr) else item.toxml()).encode())


def _remove(owner: minidom.Element, item: _Property) -> None:
    if isinstance(item, minidom.Attr):
        owner.removeAttributeNode(item)
    else:
        owner.removeChild(item)


def _text(item: _Property) -> str:
    if isinstance(item, minidom.Attr):
        return item.value
    return "".join(child.data for child in item.childNodes if isinstance(child, minidom.Text))


def _set_text(document: minidom.Document, item: _Property, text: str) -> None:
    if isinstance(item, minidom.Attr):
        item.value = text
    else:
        item.childNodes[:] = []
        item.appendChild(document.createTextNode(text))


def _describe(document: minidom.Document, prefix: str, namespace: str, values: Mapping[str, str]) -> None:
    description = document.createElementNS(_RDF, "rdf:Description")
    subjects = (other.getAttributeNS(_RDF, "about") for other in _elements(_root(document)))
    description.setAttributeNS(_RDF, "rdf:about", next(subjects, ""))  # all descriptions must name one subject
    description.setAttributeNS(_XMLNS, f"xmlns:{prefix}", namespace)
    for name, value in values.items():
        element = document.createElementNS(namespace, f"{prefix}:{name}")
        element.appendChild(document.createTextNode(_NOT_XML.sub("\ufffd", value)))
        description.appendChild(element)
    _root(document).appendChild(description)


def _xml(document: minidom.Document) -> str:
    return _elements(document)[0].toxml()


def _written(document: minidom.Document) -> bytes:
    """Serialize without the declarations that nothing uses, since viewers take some for a sign of a gain map."""
    elements = list(document.getElementsByTagName("*"))
    used = {item.namespaceURI for element in elements for item in (element, *element.attributes.values())}
    for element in elements:
        for item in list(element.attributes.values()):
            if item.namespaceURI == _XMLNS and item.value not in used:
                element.removeAttributeNode(item)
    return _PACKET.format(_xml(document)).encode()
