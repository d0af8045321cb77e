"""Opening a picture. The header is read at once, and the pixels only when they are asked for."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from threading import RLock, local
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union
from weakref import WeakKeyDictionary, ref

import numpy as np
from numpy.typing import NDArray

from rehue_shared.choices import Metadata
from rehue_shared.errors import ImageError, RehueError, TooLargeError, UsageError
from rehue_shared.images.attachments.auxiliary import Auxiliary
from rehue_shared.images.attachments.motion import carry_motion
from rehue_shared.images.containers import READERS
from rehue_shared.images.formats import HEAD_BYTES, RAW_SUFFIXES, Format, format_of, is_camera_raw
from rehue_shared.images.libvips import decode_whole
from rehue_shared.images.memory import read_array, read_pillow
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.exif import says_adobe_rgb
from rehue_shared.images.metadata.tags import carry_tags
from rehue_shared.images.metadata.xmp import NAMESPACE, note_in
from rehue_shared.images.orientation import turned
from rehue_shared.images.preview import Preview, preview_of, reduce
from rehue_shared.images.profiles.standards import adobe_rgb, refuse_hdr
from rehue_shared.images.raster import Raster, fitted, interpret
from rehue_shared.images.refusals import damaged, raw_error, reading, reporting_memory
from rehue_shared.images.stored import Stored
from rehue_shared.limits import MAX_PHOTO_BYTES, MAX_PHOTO_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image

ImageInput: TypeAlias = Union[PathLike[str], str, bytes, NDArray[Any], "Image"]  # quoted, so Pillow is not imported

Output = TypeVar("Output")

_END_BYTES = 2**18  # every format has its XMP before or after the pixels, so a folder is searched without reading those
DECODED_ONCE_PIXELS = 25_000_000  # a JPEG up to this size spares a second decode, and a larger one its memory

# Each thread holds the pixels of the last JPEG that it decoded whole, and only while its source lives. So a list of
# results holds one photo's pixels, not all.
_of_thread = local()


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
        self._recent: Callable[[], Raster | None] = lambda: None
        self._will_render = False

    def expect_rendering(self) -> None:
        """Say that the full-size pixels will be wanted soon, so that one decode may serve them and the previews."""
        self._will_render = self.width * self.height <= DECODED_ONCE_PIXELS

    @property
    def nbytes(self) -> int:
        """The memory that this holds now: the file, and the pixels that it keeps."""
        kept = (raster.array().nbytes for raster in (self._whole, self._reduced) if raster)
        return len(self.data or b"") + sum(kept)

    def preview(self, side: int) -> Preview:
        """Return a copy that is at most `side` long. A second one that is no larger costs no second decode."""
        size = fitted((self.width, self.height), side)
        with self._lock, reading():
            if self._reduced is None or max(self._reduced.size) < max(size):
                read = self.decoded if self._will_render else partial(self.raster, side)
                self._reduced = self.tolerating_padding(lambda: reduce(read(), size))
            return preview_of(self._reduced if self._reduced.size == size else reduce(self._reduced, size))

    def tolerating_padding(self, use: Callable[[], Output]) -> Output:
        """Run something that reads a raster, and again if the decoder stopped at spare bytes in a JPEG.

        They show only while decoding, and telling them from missing data is too slow to do for every file.
        """
        stored = self.stored
        try:
            return use()
        except ImageError as error:
            cause = str(error.__cause__)  # all threads share libvips's messages, so another may have taken this one
            if not stored.decode_padded or ("VipsJpeg" in cause and "extraneous bytes" not in cause):
                raise
        self.stored = replace(stored, decode_reduced=stored.decode_padded, decode_padded=None)
        return use()

    def raster(self, side: int | None = None) -> Raster:
        """Return the pixels at full size, or, if that is cheaper, at a smaller one that is at least `side` long.

        A JPEG is decoded band by band as it is read, unless `decoded` still has it. Other formats are decoded once.
        """
        stored = self.stored
        if stored.decode_reduced:
            room = min(max(self.width, self.height) // side, self.width, self.height) if side else 1
            shrink = next(factor for factor in (8, 4, 2, 1) if factor <= max(room, 1))
            if shrink == 1 and (recent := self._recent()):
                return recent
            with reading():
                return interpret(stored.decode_reduced(shrink), stored.profile, stored.orientation)
        with self._lock, reading():
            if self._whole is None:
                raster = interpret(stored.decode(), stored.profile, stored.orientation)
                if raster.size != (self.width, self.height):
                    raise damaged()
                self._whole = replace(raster, stored=raster.array())
            return self._whole

    def decoded(self) -> Raster:
        """Return all pixels in memory. `raster` gives the same ones, until this thread decodes another picture."""
        with self._lock:
            raster = self.raster()
            if not isinstance(raster.stored, np.ndarray):
                _of_thread.held = held = WeakKeyDictionary[Source, Raster]()
                held[self] = raster = replace(raster, stored=decode_whole(raster.stored))
                self._recent = ref(raster)
            return raster


def open_image(image: ImageInput, *, max_pixels: int = MAX_PHOTO_PIXELS) -> Source:
    """Open a path, a file's bytes, an array (RGB) or a Pillow image.

    Raises `ImageError` or `TooLargeError`, with the cause but without the file's name.
    """
    if isinstance(image, str | PathLike):
        image = _read_file(Path(image))
    if isinstance(image, bytes | bytearray | memoryview):
        data = bytes(image)
        format = _format(data)
        with reading():
            stored = READERS[format].read(data)
        _check_size(stored.width, stored.height, max_pixels)
        return Source(_with_colors(stored), format, data)

    if isinstance(image, np.ndarray):
        stored = read_array(image)
        _check_size(stored.width, stored.height, max_pixels)
    elif (pillow := sys.modules.get("PIL.Image")) and isinstance(image, pillow.Image):
        _check_size(image.width, image.height, max_pixels)
        stored = read_pillow(image)
    else:
        raise UsageError(f"A picture is a path, bytes, a NumPy array or a Pillow image, not {type(image).__name__}.")
    source = Source(_with_colors(stored))
    source.raster()  # copies the pixels now, before the caller changes or closes them
    return source


def edit_note(path: Path) -> dict[str, str] | None:
    """Return the edit note in the XMP of one of rehue's outputs. None for any other file, or an unreadable one."""
    try:
        with path.open("rb") as file:
            ends = file.read(_END_BYTES)
            file.seek(max(len(ends), path.stat().st_size - _END_BYTES))
            ends += file.read()
        return note_in(open_image(path).stored.tags.xmp) if NAMESPACE.encode() in ends else None
    except (OSError, RehueError):
        return None


def is_rehue_output(path: Path) -> bool:
    """Whether a file has rehue's edit note."""
    return edit_note(path) is not None


def has_location(source: Source) -> bool:
    """Whether a copy of the file could give away where it was taken: by a field, or by a part that is not read."""
    stored, change = source.stored, Change(metadata=Metadata.NO_LOCATION)
    parts: list[Stored | Auxiliary] = [stored, *stored.auxiliaries]
    if any(part.extras or carry_tags(part.tags, change)[1] for part in parts):
        return True
    return bool(carry_motion(stored.motion, change)[1])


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
        with reporting_memory():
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
