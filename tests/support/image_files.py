"""Small image files of every kind, written and read back by libraries other than the ones under test where possible."""

import io
import struct
import zlib
from typing import Literal
from xml.etree import ElementTree

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms

from rehue.corrections.base import Correction, Painter, Patch
from support.pictures import picture, saved

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "BMP", "GIF"]
WRITTEN = ["jpg", "png", "webp", "tif", "avif", "heic"]


class Tint(Correction):
    """A gain for each channel, then a lift that grows from nothing at the top left, where `slope` is not 0."""

    kind: Literal["tint"] = "tint"
    gains: tuple[float, float, float] = (1.2, 1.0, 0.8)
    slope: float = 0
    colors: bool = False

    @property
    def colorizes(self):
        return self.colors

    def painter(self, width, height):
        def paint(strip, top):
            y, x = np.ogrid[top : top + len(strip), :width]
            return strip + (self.slope * ((x + 0.5) / width + 2 * (y + 0.5) / height))[..., None].astype(np.float32)

        everywhere = Patch(paint, slice(0, height), slice(0, width))
        return Painter(curves=lambda colors: colors * np.float32(self.gains), local=everywhere)


def small(width=120, height=90):
    """A smooth photo, which every lossy format keeps well."""
    return cv2.GaussianBlur(
        cv2.resize(picture("astronaut"), (width, height), interpolation=cv2.INTER_AREA), (0, 0), 1.5
    )


def with_alpha(pixels):
    """The picture with its left third transparent, and the rest fading in."""
    alpha = np.linspace(-127, 255, pixels.shape[1]).clip(0, 255).astype(np.uint8)
    return np.dstack([pixels, np.broadcast_to(alpha, pixels.shape[:2])])


def file_of(pixels, format, **options):
    """An array as a file, in a format by Pillow's name."""
    if format == "TIFF":
        return pillow_file(Image.fromarray(pixels), format, **options)
    if format != "HEIF":
        return saved(pixels, format, **options)
    file = io.BytesIO()
    mode = ["L", "LA", "RGB", "RGBA"][np.atleast_3d(pixels).shape[2] - 1] + ";16" * (pixels.itemsize == 2)
    options = {"quality": 90, "enc_params": {"preset": "ultrafast"}, **options}
    pillow_heif.encode(mode, pixels.shape[1::-1], pixels.tobytes(), file, **options)
    return file.getvalue()


def pillow_file(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def opened(data):
    """A file as a Pillow image, exactly as stored."""
    if data[4:8] == b"ftyp" and b"avif" not in data[:32]:
        return pillow_heif.open_heif(io.BytesIO(data)).to_pillow()
    image = Image.open(io.BytesIO(data))
    image.load()
    return image


def seen(data):
    """A file's colors in sRGB, by Little CMS."""
    image = opened(data)
    if profile := image.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, renderingIntent=1, outputMode="RGB")
    return np.asarray(image.convert("RGB"))


def converted(pixels, profile):
    """sRGB pixels in another profile's numbers, by Little CMS."""
    srgb = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), srgb, io.BytesIO(profile), renderingIntent=1))


def distance(first, second):
    """The mean difference of two pictures of one shape, in their own steps."""
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


def with_chunk(png, name, body):
    """A PNG with one more chunk behind its header."""
    return png[:33] + struct.pack(">I4s", len(body), name) + body + zlib.crc32(name + body).to_bytes(4) + png[33:]


def with_segment(jpeg, marker, body):
    """A JPEG with one more segment at its start."""
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + jpeg[2:]


def with_resources(jpeg, resources):
    """A JPEG with Photoshop's resources, by their numbers."""
    blocks = (
        b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)
        for number, data in resources.items()
    )
    return with_segment(jpeg, 0xED, b"Photoshop 3.0\0" + b"".join(blocks))


def xmp_packet(attributes="", elements="", **namespaces):
    declared = " ".join(f'xmlns:{prefix}="{namespace}"' for prefix, namespace in namespaces.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared} {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def xmp_values(source):
    """The last value of each name in a packet, or in a Pillow image's."""
    root = ElementTree.fromstring(source if isinstance(source, bytes) else source.info["xmp"])
    pairs = [pair for element in root.iter() for pair in [(element.tag, element.text), *element.attrib.items()]]
    return {name.rpartition("}")[2]: value for name, value in pairs}


def exif_with(orientation=1, **details):
    """An EXIF block, with fields of the EXIF directory by Pillow's names."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    if details:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in details.items()}
    return exif.tobytes()


def profile_with(model, tags, *, connection=b"XYZ ", kind=b"mntr"):
    """A version 2 ICC profile of these tags."""
    tags = {b"wtpt": b"XYZ \0\0\0\0" + struct.pack(">3i", 63190, 65536, 54061), **tags}
    table, body = struct.pack(">I", len(tags)), b""
    for name, tag in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(body), len(tag))
        body += tag + bytes(-len(tag) % 4)
    size = 128 + len(table) + len(body)
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3i", size, 0x02400000, kind, model, connection, b"acsp", 63190, 65536, 54061
    )
    return header.ljust(128, b"\0") + table + body
