"""TIFF and BigTIFF, and the camera RAW formats that look like them.

The directories are handled here because libvips neither reads nor writes a TIFF's EXIF, cannot tell a page from a
thumbnail or a RAW file's preview, and joins no strips that were compressed on several threads.
"""

import io
from collections.abc import Iterable, Iterator

import numpy as np
import pyvips

from rehue_shared.errors import ImageError
from rehue_shared.images.libvips import Pixels, from_array
from rehue_shared.images.metadata.directories import (
    BYTE,
    GEOTIFF_TAGS,
    HEADER_BYTES,
    LONG,
    SHORT,
    UNDEFINED,
    Directory,
    Field,
    Tag,
    append_directory,
    header,
    read_directory,
)
from rehue_shared.images.metadata.exif import block_start, orientation_of, put_resolution, resolution_of
from rehue_shared.images.metadata.photoshop import read_resources, write_resources
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.images.refusals import damaged, raw_error
from rehue_shared.images.stored import BAND_ROWS, Encoding, Fidelity, Stored

# The fields of a first directory that speak of the photo, not of its storage: document name, description, make,
# model, page name, software, date, artist, computer, ratings, copyright, and the five of Windows Explorer.
_DESCRIPTIVE = {269, 270, 271, 272, 285, 305, 306, 315, 316, 18246, 18249, 33432, *range(40091, 40096)}
_EXTRAS = {
    Tag.LAYERS: "layers",
    Tag.SUBDIRECTORIES: "thumbnail",
    Tag.CONTENT_CREDENTIALS: "content credentials",
    **dict.fromkeys(GEOTIFF_TAGS, "GeoTIFF coordinates"),
}
_FIRST_PRIVATE_TAG = 32768
_READ = {*_DESCRIPTIVE, Tag.IPTC, Tag.PHOTOSHOP, Tag.PROFILE}
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: a color filter array, and linear raw
_YCBCR, _JPEG = 6, 7
_RGB_FROM_YCBCR = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])
_LAB = (8, 9, 10)
_FOREIGN_COMPRESSIONS = {
    6: "old-style JPEG",
    34712: "JPEG 2000",
    34887: "LERC",
    34925: "LZMA",
    50000: "Zstandard",
    50002: "JPEG XL",
}
_REDUCED, _MASK = 1, 4  # the subfile types that are no page
_MAX_DIRECTORIES = 64  # more than the levels of any pyramid
_UNCOMPRESSED = _NO_UNIT = 1
_COMPRESSION = {"compression": "deflate", "level": 2}  # faster than LZW, and never larger than the pixels by much


def read(data: bytes) -> Stored:
    """Find the one page, and make sure that all of its pixels are there."""
    directories = [read_directory(data)]
    while directories[-1].following and len(directories) < _MAX_DIRECTORIES:
        directories.append(read_directory(data, directories[-1].following))
    if _is_raw(data, directories[0]):
        raise raw_error()
    pages = [index for index, found in enumerate(directories) if _is_page(found, directories[:index])]
    if len(pages) > 1:
        raise ImageError("This is a multi-page TIFF, and rehue corrects one picture a file. Export each page alone.")
    index = pages[0] if pages else 0
    page = directories[index]
    _check_pixels(page, len(data))
    # Channels that are not alpha, such as saved selections, would otherwise make the picture transparent.
    spare = page.numbers(Tag.EXTRA_SAMPLES)
    unwanted = len(spare) - bool(spare and spare[0])

    def decode() -> pyvips.Image:
        image = pyvips.Image.tiffload_buffer(data, page=index, access="sequential", fail_on="error", unlimited=True)
        if page.number(Tag.PHOTOMETRIC) == _YCBCR and page.number(Tag.COMPRESSION) != _JPEG:
            return _from_ycbcr(image, page)
        return image[: image.bands - unwanted] if unwanted else image

    extras = list(_skipped(page, [found for found in directories if found is not page]))
    if unwanted:
        extras.append("extra channels (such as infrared)")
    return Stored(
        page.number(Tag.WIDTH),
        page.number(Tag.HEIGHT),
        decode,
        orientation=orientation_of(page),
        profile=page.raw(Tag.PROFILE) or None,
        fidelity=Fidelity(compressed=page.number(Tag.COMPRESSION, _UNCOMPRESSED) != _UNCOMPRESSED),
        tags=_tags(page),
        extras=extras,
    )


def _skipped(page: Directory, others: list[Directory]) -> Iterator[str]:
    """Name the fields and directories that are not read."""
    for tag in page.fields:
        if tag in _EXTRAS or (tag >= _FIRST_PRIVATE_TAG and tag not in _READ):
            yield _EXTRAS.get(tag, "further metadata")
    for other in others:
        if not other.number(Tag.SUBFILE_TYPE) & _MASK:
            yield "thumbnail"
        else:  # a true mask has one bit, and scanners file their infrared pass as a deeper one
            yield "infrared channel" if other.number(Tag.BITS, 1) > 1 else "transparency mask"


def _from_ycbcr(image: pyvips.Image, page: Directory) -> pyvips.Image:
    """libvips converts only if color is subsampled, and then adds an opaque alpha."""
    if image.bands > 3:
        return image[:3]
    white = 2 ** page.number(Tag.BITS) - 1
    full = np.array([0, white, white // 2 + 1, white, white // 2 + 1, white])
    fractions = np.array(page.numbers(Tag.REFERENCE_LEVELS, 12))  # video keeps room below black and above white
    levels = fractions[::2] / fractions[1::2].clip(1) if len(fractions) == 12 else full
    scales = np.diff(full)[::2] / np.diff(levels)[::2].clip(1)
    return (image - levels[::2].tolist()).recomb((_RGB_FROM_YCBCR * scales).tolist()).rint().cast(image.format)


def _is_page(directory: Directory, earlier: list[Directory]) -> bool:
    # ImageMagick marks the levels of a pyramid as pages, but gives them all one page number.
    number, width = directory.numbers(Tag.PAGE_NUMBER, 2), directory.number(Tag.WIDTH)
    halved = earlier and abs(earlier[-1].number(Tag.WIDTH) - 2 * width) <= 1
    is_level = halved and number and number == earlier[-1].numbers(Tag.PAGE_NUMBER, 2)
    return not is_level and not directory.number(Tag.SUBFILE_TYPE) & (_REDUCED | _MASK)


def _is_raw(data: bytes, first: Directory) -> bool:
    inner = [read_directory(data, offset) for offset in first.numbers(Tag.SUBDIRECTORIES, _MAX_DIRECTORIES)]
    has_sensor_data = any(found.number(Tag.PHOTOMETRIC) in _SENSOR_DATA for found in (first, *inner))
    # Canon and Phase One sign right after the header, which is also where a plain TIFF's pixels may start.
    is_signed = data[8:11] == b"CR\2" or (data[8:12] == b"IIII" and data[13:16] == b"waR")
    has_pixels_there = HEADER_BYTES in (first.numbers(Tag.STRIP_OFFSETS) or first.numbers(Tag.TILE_OFFSETS))
    return has_sensor_data or Tag.DNG_VERSION in first.fields or (is_signed and not has_pixels_there)


def _check_pixels(page: Directory, size: int) -> None:
    if page.number(Tag.SAMPLE_FORMAT, 1) != 1 or page.number(Tag.BITS, 1) not in (1, 2, 4, 8, 16):
        raise ImageError("This TIFF has floating-point, signed, 12-bit or 32-bit samples. Export it in 8 or 16 bits.")
    if page.number(Tag.PHOTOMETRIC) in _LAB and page.number(Tag.BITS) != 16:
        raise ImageError("This TIFF has 8-bit Lab colors, which rehue cannot read. Export it as RGB.")
    if name := _FOREIGN_COMPRESSIONS.get(page.number(Tag.COMPRESSION)):
        raise ImageError(f"This TIFF is compressed with {name}, which rehue cannot read. Export it with LZW or ZIP.")
    offsets = page.numbers(Tag.STRIP_OFFSETS) or page.numbers(Tag.TILE_OFFSETS)
    sizes = page.numbers(Tag.STRIP_SIZES) or page.numbers(Tag.TILE_SIZES)
    if not offsets or any(offset + length > size for offset, length in zip(offsets, sizes, strict=False)):
        raise damaged()


def _descriptive(directory: Directory) -> Directory:
    fields = {tag: found for tag, found in directory.fields.items() if tag in _DESCRIPTIVE}
    return Directory(directory.order, fields, directory.children)


def _tags(page: Directory) -> Tags:
    exif, xmp = _descriptive(page), page.raw(Tag.XMP)
    copied_iptc, resources = read_resources(page.raw(Tag.PHOTOSHOP))
    iptc = read_resources(page.raw(Tag.IPTC))[0] or copied_iptc
    has_exif = exif.fields or exif.children
    return Tags(exif if has_exif else None, (xmp,) if xmp else (), iptc, resolution_of(page), resources=resources)


def write_band(pixels: Pixels, fidelity: Fidelity) -> bytes:
    """Encode BAND_ROWS rows, or the last few, as a TIFF of one strip: gray or RGB, with or without alpha."""
    options = _COMPRESSION if fidelity.compressed else {}
    return bytes(from_array(pixels).tiffsave_buffer(keep="none", tile_height=BAND_ROWS, **options))


def join_bands(bands: Iterable[bytes], height: int, encoding: Encoding) -> bytes:
    """Join the strips of `write_band`'s results into one file as they come, so that none is held twice."""
    file, offsets, sizes = io.BytesIO(), [], []
    file.write(file_start := bytes(block_start(encoding.tags.exif)))
    for band in bands:
        page = read_directory(band)
        start, size = page.number(Tag.STRIP_OFFSETS), page.number(Tag.STRIP_SIZES)
        offsets.append(file.tell())
        sizes.append(file.write(memoryview(band)[start : start + size]))
    page.put(Tag.HEIGHT, LONG, height)
    page.put(Tag.STRIP_ROWS, LONG, BAND_ROWS)
    page.put(Tag.STRIP_OFFSETS, LONG, *offsets)
    page.put(Tag.STRIP_SIZES, LONG, *sizes)
    _describe(page, encoding)

    file.write(bytes(file.tell() % 2))
    tail = bytearray()
    offset = append_directory(tail, page, origin=file.tell(), start=file_start)
    file.write(tail)
    file.seek(0)
    file.write(header(page.order, offset))
    return file.getvalue()


def _describe(page: Directory, encoding: Encoding) -> None:
    tags = encoding.tags
    put_resolution(page, tags.resolution or (1, 1))
    if not tags.resolution:
        page.put(Tag.RESOLUTION_UNIT, SHORT, _NO_UNIT)
    if tags.exif:
        exif = _descriptive(tags.exif).copy(page.order)
        page.fields |= exif.fields
        page.children = exif.children
    blocks = {
        Tag.PROFILE: Field(UNDEFINED, encoding.profile or b""),
        Tag.XMP: Field(BYTE, b"".join(tags.xmp)),
        Tag.PHOTOSHOP: Field(BYTE, write_resources(b"", tags.resources)),
        Tag.IPTC: Field(LONG, tags.iptc + bytes(-len(tags.iptc) % 4)),
    }
    page.fields |= {tag: block for tag, block in blocks.items() if block.value}
