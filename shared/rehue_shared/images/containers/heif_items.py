"""The items of a HEIC or AVIF file: pictures, tiles and blocks of metadata, with their properties and links."""

import struct
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rehue_shared.images.boxes import BOX_HEADER_BYTES, bodies_by_name, read_boxes, write_box
from rehue_shared.images.refusals import damaged

XMP_TYPE = b"application/rdf+xml"

_VERSION_0, _VERSION_1 = bytes(4), b"\1\0\0\0"  # each with three bytes of flags
_DERIVED = (b"grid", b"tmap")  # their few bytes lie in the header, where some readers expect them
_MAX_ITEMS = 2**14  # 250 megapixels are a thousand tiles


class Property(NamedTuple):
    """A box that describes an item."""

    name: bytes
    body: bytes
    essential: bool = False


@dataclass
class Item:
    """One item."""

    kind: bytes
    extents: list[bytes | memoryview] = field(default_factory=list)
    content_type: bytes = b""
    hidden: bool = False
    properties: list[Property] = field(default_factory=list)
    """In the order in which they apply."""
    links: dict[bytes, tuple[int, ...]] = field(default_factory=dict)
    """The items that it refers to, by the kind of reference."""

    @property
    def data(self) -> bytes:
        return b"".join(self.extents)

    @property
    def size(self) -> tuple[int, int]:
        """Of a picture, before any cropping and turning."""
        width, height = struct.unpack_from(">4xII", self.get(b"ispe"))
        return width, height

    def get(self, name: bytes) -> bytes:
        """Return the body of a property, or nothing."""
        return next((found.body for found in self.properties if found.name == name), b"")


@dataclass
class Items:
    """All items of a file, by their numbers."""

    file_type: bytes
    primary: int
    items: dict[int, Item]
    alternatives: tuple[int, ...] = ()
    """Items that show one picture, the best first. Only written."""

    def add(self, item: Item) -> int:
        """Add an item, and return its number."""
        number = max(self.items) + 1
        self.items[number] = item
        return number

    def adopt(self, other: "Items") -> int:
        """Add the items of another file, and return the new number of its primary one."""
        shift = max(self.items) + 1 - min(other.items)
        for number, item in other.items.items():
            links = {name: tuple(target + shift for target in targets) for name, targets in item.links.items()}
            self.items[number + shift] = replace(item, links=links)
        return other.primary + shift

    def tiles(self, number: int) -> dict[int, Item]:
        """Return the items that a picture is made of, if it is a grid."""
        return {tile: self.items[tile] for tile in self.items[number].links.get(b"dimg", ())}

    def pointing_at(self, number: int, link: bytes) -> dict[int, Item]:
        """Return the items that refer to one in this way."""
        return {other: item for other, item in self.items.items() if number in item.links.get(link, ())}

    def alone(self, number: int) -> bytes:
        """Return a file of one picture as it is stored, since decoders hand out only some of the others."""
        item = self.items[number]
        properties = [found for found in item.properties if found.name not in (b"auxC", b"irot", b"imir")]
        links = {name: targets for name, targets in item.links.items() if name == b"dimg"}
        tiles = {tile: replace(found, links={}) for tile, found in self.tiles(number).items()}
        picture = replace(item, hidden=False, properties=properties, links=links)
        return write_items(Items(self.file_type.replace(b"tmap", b"mif1"), number, tiles | {number: picture}))


class _Numbers:
    """Reads big-endian integers one after another, from behind a box's version and flags."""

    def __init__(self, box: memoryview | None) -> None:
        self._box, self._place = box or memoryview(b""), 0
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, size: int) -> int:
        self._place += size
        if self._place > len(self._box):
            raise damaged()
        return int.from_bytes(self._box[self._place - size : self._place])

    def rest(self) -> memoryview:
        return self._box[self._place :]


def read_items(data: bytes) -> Items:
    """Parse the header, and make sure that every item's data is there."""
    top = bodies_by_name(memoryview(data))
    meta = bodies_by_name(_Numbers(top.get(b"meta")).rest())
    items, primary = _read_kinds(meta.get(b"iinf")), int.from_bytes(_Numbers(meta.get(b"pitm")).rest())
    if primary not in items or len(items) > _MAX_ITEMS or b"iprp" not in meta:
        raise damaged()
    if b"iref" in meta:
        _read_links(meta[b"iref"], items)
    _read_properties(meta[b"iprp"], items)
    _read_extents(data, meta, items)
    return Items(bytes(top.get(b"ftyp", b"")), primary, items)


def _read_kinds(box: memoryview | None) -> dict[int, Item]:
    numbers, items = _Numbers(box), {}
    numbers.take(4 if numbers.version else 2)
    for found in read_boxes(numbers.rest()):
        entry = _Numbers(found.body)
        number, _, kind = entry.take(4 if entry.version == 3 else 2), entry.take(2), entry.take(4).to_bytes(4)
        content_type = bytes(entry.rest()).partition(b"\0")[2].partition(b"\0")[0]  # after a name
        items[number] = Item(kind, content_type=content_type, hidden=bool(entry.flags & 1))
    return items


def _read_links(box: memoryview, items: dict[int, Item]) -> None:
    numbers = _Numbers(box)
    code = "I" if numbers.version else "H"
    for link in read_boxes(numbers.rest()):
        number, count = struct.unpack_from(f">{code}H", link.body)
        targets = struct.unpack_from(f">{count}{code}", link.body, struct.calcsize(f">{code}H"))
        if number in items:
            items[number].links[link.name] = tuple(target for target in targets if target in items)


def _read_properties(box: memoryview, items: dict[int, Item]) -> None:
    found = bodies_by_name(box)
    listed = [(inner.name, bytes(inner.body)) for inner in read_boxes(found.get(b"ipco", memoryview(b"")))]
    numbers = _Numbers(found.get(b"ipma"))
    size, essential = (2, 0x8000) if numbers.flags & 1 else (1, 0x80)
    for _ in range(numbers.take(4)):
        item = items.get(numbers.take(4 if numbers.version else 2), Item(b""))
        for _ in range(numbers.take(1)):
            is_essential, index = divmod(numbers.take(size), essential)
            if index > len(listed):
                raise damaged()
            if index:
                item.properties.append(Property(*listed[index - 1], bool(is_essential)))


def _read_extents(data: bytes, meta: dict[bytes, memoryview], items: dict[int, Item]) -> None:
    numbers = _Numbers(meta.get(b"iloc"))
    sizes, version = numbers.take(2), numbers.version
    offset_size, length_size, base_size, index_size = (sizes >> shift & 15 for shift in (12, 8, 4, 0))
    room = 2 * len(data) + 2**24  # extents may overlap, and joining them must not cost many times the file's memory
    for _ in range(numbers.take(4 if version == 2 else 2)):
        item = items.get(numbers.take(4 if version == 2 else 2), Item(b""))
        store = meta.get(b"idat", memoryview(b"")) if version and numbers.take(2) & 15 == 1 else memoryview(data)
        numbers.take(2)
        base = numbers.take(base_size)
        for _ in range(min(numbers.take(2), 2**16 if length_size else 1)):
            numbers.take(index_size if version else 0)
            start, length = base + numbers.take(offset_size), numbers.take(length_size)
            if start + length > len(store) or (room := room - length) < 0:
                raise damaged()
            item.extents.append(store[start : start + length])


def write_items(file: Items) -> bytes:
    """Return a file. The metadata comes before the pictures, where a reader of the edit note looks."""
    start = write_box(b"ftyp", file.file_type)
    stored = [number for number, item in file.items.items() if item.kind not in _DERIVED]
    stored.sort(key=lambda number: bool(file.items[number].properties))
    length = len(start) + len(_write_meta(file, stored, 0)) + BOX_HEADER_BYTES
    extents = (extent for number in stored for extent in file.items[number].extents)
    return b"".join([start, _write_meta(file, stored, length), write_box(b"mdat", *extents)])


def _write_meta(file: Items, stored: list[int], offset: int) -> bytes:
    """`stored` has the items whose data lies after the header, from `offset` on."""
    items, count = dict(sorted(file.items.items())), len(file.items).to_bytes(2)
    places, inline = {}, b""
    for number in stored:
        length = sum(map(len, items[number].extents))
        places[number], offset = struct.pack(">HHHHII", number, 0, 0, 1, offset, length), offset + length
    for number in sorted(items.keys() - places.keys()):
        places[number] = struct.pack(">HHHHII", number, 1, 0, 1, len(inline), len(items[number].data))
        inline += items[number].data

    kinds, links = [], []
    for number, item in items.items():
        content_type = item.content_type + b"\0" if item.kind == b"mime" else b""
        kinds.append(write_box(b"infe", struct.pack(">B2xBHH4sx", 2, item.hidden, number, 0, item.kind), content_type))
        for name, targets in item.links.items():
            links.append(write_box(name, struct.pack(f">HH{len(targets)}H", number, len(targets), *targets)))
    boxes = [
        write_box(b"hdlr", bytes(8), b"pict", bytes(13)),
        write_box(b"pitm", _VERSION_0, struct.pack(">H", file.primary)),
        write_box(b"iinf", _VERSION_0, count, *kinds),
        write_box(b"iref", _VERSION_0, *links) if links else b"",
        _write_properties(items),
        write_box(b"idat", inline) if inline else b"",
        write_box(b"iloc", _VERSION_1, b"\x44\0", count, *(places[number] for number in items)),
    ]
    if group := file.alternatives:
        members = struct.pack(f">II{len(group)}I", max(items) + 1, len(group), *group)
        boxes.append(write_box(b"grpl", write_box(b"altr", _VERSION_0, members)))
    return write_box(b"meta", _VERSION_0, *boxes)


def _write_properties(items: dict[int, Item]) -> bytes:
    indices: dict[tuple[bytes, bytes], int] = {}
    entries = []
    for number, item in items.items():
        listed = [
            indices.setdefault((name, body), len(indices) + 1) | essential << 15
            for name, body, essential in item.properties
        ]
        if listed:
            entries.append(struct.pack(f">HB{len(listed)}H", number, len(listed), *listed))
    container = write_box(b"ipco", *(write_box(name, body) for name, body in indices))
    return write_box(b"iprp", container, write_box(b"ipma", b"\0\0\0\1", len(entries).to_bytes(4), *entries))
