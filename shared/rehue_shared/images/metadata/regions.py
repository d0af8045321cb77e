"""Making the places and sizes in XMP follow a picture that is turned, cropped or scaled."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from xml.dom import minidom

from rehue_shared.images.metadata.change import Geometry, Rectangle
from rehue_shared.images.metadata.rdf import RDF, Property, Tree, fields_of

_PANORAMA = "http://ns.google.com/photos/1.0/panorama/"
_CAMERA_RAW = "http://ns.adobe.com/camera-raw-settings/1.0/"
_CROP_EDGES = ("CropLeft", "CropTop", "CropRight", "CropBottom")

_Fields = Mapping[str, Property]


def follow_geometry(tree: Tree, geometry: Geometry) -> list[str]:
    """Change a tree in place, and return the names of what could not follow."""
    width, height = geometry.size
    sizes = {"ImageWidth": width, "ImageLength": height, "PixelXDimension": width, "PixelYDimension": height}
    for item in tree.properties():
        if re.search(r"adobe\.com/(tiff|exif)/", item.namespace):
            _put({item.name: item}, Orientation=1, **sizes)
    if geometry.is_identity:
        return []

    dropped = []
    for element in tree.root.getElementsByTagName("*"):
        for pattern, follow in _SCHEMAS.items():
            fields = {item.name: item for item in fields_of(element) if re.search(pattern, item.namespace)}
            if fields and not follow(fields, geometry):
                _remove_region(element)
                dropped.append("regions outside the crop")
    return dropped + _follow_panorama(tree.find(_PANORAMA), geometry) + _follow_crop(tree.find(_CAMERA_RAW), geometry)


def _follow_area(fields: _Fields, geometry: Geometry) -> bool:
    """The Metadata Working Group's and ACDSee's: a center, perhaps with a width and a height."""
    if not (center := _numbers(fields, "x", "y")):
        return True
    (x, y), (width, height) = center, _numbers(fields, "w", "h") or (0, 0)
    if not (found := geometry.rectangle(x - width / 2, y - height / 2, x + width / 2, y + height / 2)):
        return False
    left, top, right, bottom = found
    _put(fields, x=(left + right) / 2, y=(top + bottom) / 2, w=right - left, h=bottom - top)
    return True


def _follow_dimensions(fields: _Fields, geometry: Geometry) -> bool:
    """The size of the picture that a list of areas was drawn on."""
    if any(element.localName == "AppliedToDimensions" for element in _upward(next(iter(fields.values())).owner)):
        _put(fields, w=geometry.size[0], h=geometry.size[1])
    return True


def _follow_microsoft(fields: _Fields, geometry: Geometry) -> bool:
    """Left, top, width and height in one text."""
    numbers = _parsed(fields["Rectangle"].text.split(",")) if "Rectangle" in fields else []
    if len(numbers) != 4:
        return True
    if found := _followed(geometry, *numbers):
        fields["Rectangle"].put(", ".join(map(_formatted, found)))
    return bool(found)


def _follow_iptc(fields: _Fields, geometry: Geometry) -> bool:
    """A rectangle's corner and size, a circle's center and radius, or a polygon's vertex; in pixels or fractions."""
    if not (place := _numbers(fields, "rbX", "rbY")):
        return True
    around = (item for element in _upward(fields["rbX"].owner) for item in fields_of(element))
    in_pixels = next((item.text for item in around if item.name == "rbUnit"), "") == "pixel"
    (old_width, old_height), (width, height) = (geometry.stored_size, geometry.size) if in_pixels else ((1, 1), (1, 1))
    x, y = place[0] / old_width, place[1] / old_height
    if size := _numbers(fields, "rbW", "rbH"):
        if found := _followed(geometry, x, y, size[0] / old_width, size[1] / old_height):
            _put(fields, rbX=found[0] * width, rbY=found[1] * height, rbW=found[2] * width, rbH=found[3] * height)
        return bool(found)

    across, down = geometry.point(x, y)
    _put(fields, rbX=across * width, rbY=down * height)
    if radius := _numbers(fields, "rbRx"):
        rim = geometry.point(x + radius[0] / old_width, y)
        _put(fields, rbRx=width * math.hypot(rim[0] - across, (rim[1] - down) * geometry.size[1] / geometry.size[0]))
        return geometry.rectangle(x, y, x, y) is not None
    return True


_SCHEMAS: dict[str, Callable[[_Fields, Geometry], bool]] = {
    r"sType/Area#": _follow_area,
    r"sType/Dimensions#": _follow_dimensions,
    r"microsoft\.com/photo/1\.2/t/Region#": _follow_microsoft,
    r"iptc\.org/std/Iptc4xmpExt/": _follow_iptc,
}
"""By namespace. Each changes the fields of one element, and tells whether its region is still in the picture."""


def _follow_panorama(fields: _Fields, geometry: Geometry) -> list[str]:
    """A photosphere says in pixels which part of the sphere it shows. A crop in perspective shows no such part."""
    if geometry.is_cropped:
        for item in fields.values():
            item.remove()
        return ["photosphere"] if fields else []
    for name in fields:
        if name.endswith("Pixels") and (length := _numbers(fields, name)):
            axis = 0 if name.endswith(("WidthPixels", "LeftPixels")) else 1
            fields[name].put(str(round(length[0] * geometry.size[axis] / geometry.photo_size[axis])))
    return []


def _follow_crop(fields: _Fields, geometry: Geometry) -> list[str]:
    """Lightroom's crop, unless the pixels have it already."""
    edges = _numbers(fields, *_CROP_EDGES)
    is_applied = "AlreadyApplied" in fields and fields["AlreadyApplied"].text == "True"
    if not edges or is_applied or (geometry.orientation == 1 and not geometry.is_cropped):
        return []
    if not geometry.is_cropped and not any(_numbers(fields, "CropAngle")):
        _put(fields, **dict(zip(_CROP_EDGES, geometry.rectangle(*edges) or edges, strict=True)))
        return []
    for name, item in fields.items():
        if name.startswith(("Crop", "HasCrop")):
            item.remove()
    return ["Lightroom's crop"]


def _followed(geometry: Geometry, left: float, top: float, width: float, height: float) -> Rectangle | None:
    """Like `Geometry.rectangle`, with a width and a height in place of the right and the bottom."""
    found = geometry.rectangle(left, top, left + width, top + height)
    return found and (found[0], found[1], found[2] - found[0], found[3] - found[1])


def _upward(element: object) -> Iterator[minidom.Element]:
    """Yield an element and those around it."""
    while isinstance(element, minidom.Element):
        yield element
        element = element.parentNode


def _remove_region(element: minidom.Element) -> None:
    """Remove the entry of a list that an element is a part of."""
    entry = next((found for found in _upward(element) if (found.namespaceURI, found.localName) == (RDF, "li")), element)
    if entry.parentNode:
        entry.parentNode.removeChild(entry)


def _numbers(fields: _Fields, *names: str) -> list[float]:
    """Return these fields as numbers, or nothing unless all are."""
    return _parsed([fields[name].text for name in names]) if fields.keys() >= set(names) else []


def _parsed(texts: list[str]) -> list[float]:
    try:
        numbers = [float(text) for text in texts]
    except ValueError:
        return []
    return numbers if all(abs(number) < 2**32 for number in numbers) else []


def _put(fields: _Fields, **values: float) -> None:
    """Set those of these fields that are there."""
    for name in values.keys() & fields.keys():
        fields[name].put(_formatted(values[name]))


def _formatted(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")
