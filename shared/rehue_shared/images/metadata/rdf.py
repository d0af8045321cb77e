"""XMP packets as trees: parsing, reading and changing properties, and serializing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.dom import minidom
from xml.parsers.expat import ExpatError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
EXTENSION_NOTE = "http://ns.adobe.com/xmp/note/"

_XMLNS = "http://www.w3.org/2000/xmlns/"
_DOCUMENT = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}">{{}}</rdf:RDF></x:xmpmeta>'
_PACKET = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{}<?xpacket end="w"?>'
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})
_MAX_DEPTH = 64  # far more than any schema nests, and far less than Python's stack


class Property(NamedTuple):
    """A property, or a part of one. XMP may write it as an attribute or as a child element."""

    owner: minidom.Element
    node: minidom.Element | minidom.Attr

    @property
    def namespace(self) -> str:
        return self.node.namespaceURI or ""

    @property
    def name(self) -> str:
        return self.node.localName or ""

    @property
    def text(self) -> str:
        """The simple value."""
        if isinstance(self.node, minidom.Attr):
            return self.node.value
        return "".join(child.data for child in self.node.childNodes if isinstance(child, minidom.Text))

    @property
    def texts(self) -> list[str]:
        """The values of an array, or else the simple value alone."""
        items = list(self.node.getElementsByTagNameNS(RDF, "li")) if isinstance(self.node, minidom.Element) else []
        return [Property(self.owner, item).text for item in items] or [self.text]

    @property
    def length(self) -> int:
        return len((self.node.value if isinstance(self.node, minidom.Attr) else self.node.toxml()).encode())

    def put(self, text: str) -> None:
        if isinstance(self.node, minidom.Attr):
            self.node.value = text
        elif document := self.node.ownerDocument:
            self.node.childNodes[:] = []
            self.node.appendChild(document.createTextNode(text))

    def remove(self) -> None:
        if isinstance(self.node, minidom.Attr):
            self.owner.removeAttributeNode(self.node)
        elif self.node.parentNode is self.owner:
            self.owner.removeChild(self.node)


class Tree:
    """The properties of any number of packets."""

    def __init__(self, packets: Sequence[bytes]) -> None:
        self._document = minidom.parseString(_DOCUMENT.format(""))
        self.root = _elements(_elements(self._document)[0])[0]
        readable = [self.add(packet) for packet in packets]
        self.is_whole = all(readable)
        """Whether every packet could be read."""

    def add(self, packet: bytes) -> bool:
        """Take in a packet's properties, and tell whether it could be read."""
        if (root := _parsed(packet)) is None:
            return False
        for description in _elements(root):
            _inherit_namespaces(description)
            self._merge(self._document.importNode(description, True))
        return True

    def _merge(self, description: minidom.Element) -> None:
        """Keep all in one description if the prefixes allow: Android finds no motion video if there are several."""
        first = self.root.firstChild if isinstance(self.root.firstChild, minidom.Element) else description
        description.setAttributeNS(RDF, "rdf:about", first.getAttributeNS(RDF, "about"))
        attributes = list(description.attributes.values())
        clashes = any(first.getAttribute(item.name) not in ("", item.value) for item in attributes)
        if first is description or clashes:
            self.root.appendChild(description)
            return
        for item in attributes:
            first.setAttributeNS(item.namespaceURI, item.name, item.value)
        for child in _elements(description):
            first.appendChild(child)

    def properties(self) -> list[Property]:
        """Return the properties at the top."""
        return [item for description in _elements(self.root) for item in fields_of(description)]

    def walk(self) -> list[Property]:
        """Return the properties and their parts at every depth."""
        return list(_walk(self.root))

    def comments(self) -> list[minidom.Comment]:
        """Return the XML comments, which are carried along though they are no properties."""
        parents = self._document.getElementsByTagName("*")
        return [child for parent in parents for child in parent.childNodes if isinstance(child, minidom.Comment)]

    def find(self, namespace: str) -> dict[str, Property]:
        """Return one namespace's properties at the top, by name."""
        return {item.name: item for item in self.properties() if item.namespace == namespace}

    def serialize(self, *, wrapped: bool = True) -> bytes:
        """Return the packet, or nothing if it has no property."""
        if not self.properties():
            return b""
        # Viewers take some declarations for a sign of a gain map, so the unused ones go.
        elements = list(self._document.getElementsByTagName("*"))
        used = {item.namespaceURI for element in elements for item in (element, *element.attributes.values())}
        for element in elements:
            for item in list(element.attributes.values()):
                if item.namespaceURI == _XMLNS and item.value not in used:
                    element.removeAttributeNode(item)
        xml = elements[0].toxml()
        return (_PACKET.format(xml) if wrapped else xml).encode()


def fields_of(element: minidom.Element) -> list[Property]:
    """Return the properties directly inside an element."""
    attributes = [item for item in element.attributes.values() if item.namespaceURI not in (_XMLNS, RDF)]
    return [Property(element, item) for item in attributes] + [Property(element, item) for item in _elements(element)]


def packet_of(namespaces: Mapping[str, str], attributes: Mapping[str, object], elements: str = "") -> bytes:
    """Return a packet of simple properties by their prefixed names, and of others that are XML already."""
    pairs: dict[str, object] = {f"xmlns:{prefix}": namespace for prefix, namespace in namespaces.items()}
    listed = " ".join(f'{name}="{_escaped(str(value))}"' for name, value in {**pairs, **attributes}.items())
    return _DOCUMENT.format(f'<rdf:Description rdf:about="" {listed}>{elements}</rdf:Description>').encode()


def element_of(name: str, values: Sequence[str], array: str | None = None) -> str:
    """Return a property as XML: its first value, or all in an `array`, which is "Seq", "Bag" or "Alt"."""
    language = ' xml:lang="x-default"' if array == "Alt" else ""
    items = "".join(f"<rdf:li{language}>{_escaped(value)}</rdf:li>" for value in values)
    return f"<{name}>{f'<rdf:{array}>{items}</rdf:{array}>' if array else _escaped(values[0])}</{name}>"


def _escaped(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text).translate(_ESCAPES)


def split_packet(packet: bytes, limit: int) -> tuple[bytes, bytes, bytes]:
    """Move a packet's largest properties to an extension until it is at most `limit` bytes long.

    Returns the packet, the extension and the digest that ties them together, as JPEG files need them.
    """
    from hashlib import md5  # slow to import, and few packets are this long

    main, extension = Tree([packet]), Tree([packet])
    pairs = zip(main.properties(), extension.properties(), strict=True)
    excess = len(packet) + 256 - limit  # 256: room for the pointer to the extension
    for item, twin in sorted(pairs, key=lambda pair: pair[0].length, reverse=True):
        if excess > 0:
            excess -= item.length
            item.remove()
        else:
            twin.remove()
    rest = extension.serialize(wrapped=False)
    digest = md5(rest, usedforsecurity=False).hexdigest().upper()
    main.add(packet_of({"xmpNote": EXTENSION_NOTE}, {"xmpNote:HasExtendedXMP": digest}))
    return main.serialize(), rest, digest.encode()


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
    return None if level else next(iter(document.getElementsByTagNameNS(RDF, "RDF")), None)


def _inherit_namespaces(description: minidom.Element) -> None:
    ancestor: object = description.parentNode
    while isinstance(ancestor, minidom.Element):
        for (namespace, name), value in ancestor.attributes.itemsNS():
            if namespace == _XMLNS and name not in ("x", "rdf") and not description.hasAttributeNS(_XMLNS, name):
                description.setAttributeNS(_XMLNS, "xmlns" if name == "xmlns" else f"xmlns:{name}", value)
        ancestor = ancestor.parentNode


def _elements(parent: minidom.Element | minidom.Document) -> list[minidom.Element]:
    return [child for child in parent.childNodes if isinstance(child, minidom.Element)]


def _walk(element: minidom.Element) -> Iterator[Property]:
    yield from fields_of(element)
    for child in _elements(element):
        yield from _walk(child)
