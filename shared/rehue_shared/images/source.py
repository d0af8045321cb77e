"""Opening a picture. The header is read at once, and the pixels only when they are asked for."""

import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
import pyvips
from numpy.typing import NDArray

from rehue_shared.errors import ImageError, RehueError, TooLargeError, UsageError
from rehue_shared.images.formats import HEAD_BYTES, RAW_SUFFIXES, Format, format_of, is_camera_raw
from rehue_shared.images.libvips import damaged
from rehue_shared.images.memory import read_array, read_pillow
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.exif import says_adobe_rgb
from rehue_shared.images.metadata.tags import carry_tags
from rehue_shared.images.metadata.xmp import NAMESPACE
from rehue_shared.images.orientation import turned
from rehue_shared.images.preview import Preview, preview_of, reduce
from rehue_shared.images.profiles.standards import adobe_rgb, refuse_hdr
from rehue_shared.images.raster import Raster, fitted, interpret
from rehue_shared.images.stored import Stored, raw_error
from rehue_shared.limits import MAX_PHOTO_BYTES, MAX_PHOTO_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image

ImageInput: TypeAlias = Union[PathLike[str], str, bytes, NDArray[Any], "Image"]  # quoted, so Pillow is not imported

# How our parsers, libvips, Pillow and pillow-heif say that a file makes no sense.
_DAMAGE = (struct.error, LookupError, ValueError, pyvips.Error, OSError, SyntaxError, EOFError, RuntimeError)
_END_BYTES = 2**18  # every format has its XMP before or after the pixels, so a folder is searched without reading those


class Source:
    """An opened picture, which several threads may share."""

    def __init__(self, stored: Stored, format: Format | None = None, data: bytes | None = None) -> None:
        self.stored = stored
        self.format = format
        """None for an array or a Pillow image."""
        self.data = data
        """The file's bytes, if there was a file."""
        self.width, self.height = turned((stored.width, stored.height), stored.orientation)
        self._lock = RLock()
        self._whole: Raster | None = None
        self._reduced: Raster | None = None

    @property
    def nbytes(self) -> int:
        """The memory that this holds now: the file, and the pixels that it keeps."""
        kept = (raster.array().nbytes for raster in (self._whole, self._reduced) if raster)
        return len(self.data or b"") + sum(kept)

    def preview(self, side: int) -> Preview:
        """Return a copy that is at most `side` long. A second one that is no larger costs no second decode."""
        size = fitted((self.width, self.height), side)
        with self._lock, _reading():
            if self._reduced is None or max(self._reduced.size) < max(size):
                self._reduced = reduce(self.raster(side), size)
            return preview_of(self._reduced if self._reduced.size == size else reduce(self._reduced, size))

    def raster(self, side: int | None = None) -> Raster:
        """Return the pixels at full size, or, if that is cheaper, at a smaller one that is at least `side` long.

        A JPEG is decoded anew each time, band by band as it is read. Other formats are decoded once and kept.
        """
        stored = self.stored
        if stored.decode_reduced:
            room = min(max(self.width, self.height) // side, self.width, self.height) if side else 1
            shrink = next(factor for factor in (8, 4, 2, 1) if factor <= max(room, 1))
            with _reading():
                return interpret(stored.decode_reduced(shrink), stored.profile, stored.orientation)
        with self._lock, _reading():
            if self._whole is None:
                raster = interpret(stored.decode(), stored.profile, stored.orientation)
                if raster.size != (self.width, self.height):
                    raise damaged()
                self._whole = replace(raster, stored=raster.array())
            return self._whole


def open_image(image: ImageInput, *, max_pixels: int = MAX_PHOTO_PIXELS) -> Source:
    """Open a path, a file's bytes, an array (RGB) or a Pillow image.

    Raises `ImageError` or `TooLargeError`, with the cause but without the file's name.
    """
    if isinstance(image, str | PathLike):
        image = _read_file(Path(image))
    if isinstance(image, bytes | bytearray | memoryview):
        data = bytes(image)
        format = _format(data)
        stored = _read_header(data, format)
        _check_size(stored.width, stored.height, max_pixels)
        return Source(_with_colors(stored), format, data)

    if isinstance(image, np.ndarray):
        stored = read_array(image)
        _check_size(stored.width, stored.height, max_pixels)
    elif (pillow := sys.modules.get("PIL.Image")) and isinstance(image, pillow.Image):
        _check_size(image.width, image.height, max_pixels)
        with _reading():
            stored = read_pillow(image)
    else:
        raise UsageError(f"A picture is a path, bytes, a NumPy array or a Pillow image, not {type(image).__name__}.")
    source = Source(_with_colors(stored))
    source.raster()  # copies the pixels now, before the caller changes or closes them
    return source


def is_rehue_output(path: Path) -> bool:
    """Whether a file's XMP holds rehue's edit note. False for a file that cannot be read."""
    note = NAMESPACE.encode()
    try:
        with path.open("rb") as file:
            ends = file.read(_END_BYTES)
            file.seek(max(len(ends), path.stat().st_size - _END_BYTES))
            ends += file.read()
        return note in ends and any(note in packet for packet in open_image(path).stored.tags.xmp)
    except (OSError, RehueError):
        return False


def has_location(source: Source) -> bool:
    """Whether a copy of the file could give away where it was taken: by a field, or by a part that is not read."""
    _, dropped = carry_tags(source.stored.tags, Change(size=(source.width, source.height), keeps_location=False))
    return bool({*dropped, *source.stored.extras} - {"thumbnail", "clipping path"})


def _read_file(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise ImageError("This is a folder or a device, not a file.")
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            if path.suffix.lower() in RAW_SUFFIXES and format_of(head) in (None, Format.TIFF):
                raise raw_error()
            _format(head)  # so that a long video is refused without being read
            if path.stat().st_size > MAX_PHOTO_BYTES:
                raise TooLargeError(f"The file is larger than the limit of {MAX_PHOTO_BYTES // 2**30} GiB.")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise ImageError(f"The file cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def _format(data: bytes) -> Format:
    if is_camera_raw(data):
        raise raw_error()
    if format := format_of(data):
        return format
    if not data:
        raise ImageError("The file is empty.")
    raise ImageError("This is not a picture that rehue reads: JPEG, HEIC, AVIF, WebP, PNG, TIFF, BMP or GIF.")


def _read_header(data: bytes, format: Format) -> Stored:
    container = import_module(f"rehue_shared.images.containers.{format}")  # only now, as some import Pillow
    with _reading():
        stored: Stored = container.read(data)
    return stored


def _check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        limit = f"{max_pixels / 1e6:g} megapixels"
        raise TooLargeError(f"The picture has {width}×{height} pixels, past the limit of {limit}. Scale it down.")
    if width < 1 or height < 1:
        raise damaged()


def _with_colors(stored: Stored) -> Stored:
    if stored.profile:
        refuse_hdr(stored.profile)
    elif says_adobe_rgb(stored.tags.exif):
        return replace(stored, profile=adobe_rgb())
    return stored


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise damaged() from error
