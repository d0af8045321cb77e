"""Why a file is refused, and which failures count as its fault.

Only a decoder's complaint or a read past the end means damage. Any other error of our own parsers is a bug, and is
left to show as one.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import pyvips

from rehue_shared.errors import ImageError, TooLargeError

MAX_PARTS = 2**19
"""The most chunks or boxes that are read of a file. The largest PNGs have half as many; tiny ones cost memory."""

# The C libraries have no error class for it. libheif also calls a header past its own limits an allocation error,
# and reports a decoding thread that it cannot start as an unexpected exception. A thread needs memory for its stack.
_NO_MEMORY = re.compile(
    r"(?i)out of memory|insufficient memory|not enough memory|(cannot|failed to) allocate|bad_alloc"
    r"|memory allocation (failed|error(?!: security))|unexpected C\+\+ exception|(can't start new|creating) thread"
)


def damaged() -> ImageError:
    """Return the error for a file that ends early or that its decoder gives up on."""
    return ImageError("The file is cut short or damaged. Copy or export it again.")


def animation_error() -> ImageError:
    """Return the refusal of an animation."""
    return ImageError("This is an animation, and rehue corrects still pictures only. Export one frame.")


def raw_error() -> ImageError:
    """Return the refusal of a camera RAW file."""
    return ImageError("This is a camera RAW file, which rehue does not develop. Export it as JPEG or TIFF first.")


@contextmanager
def reporting_memory() -> Iterator[None]:
    """Turn each library's way of running out of memory into one `TooLargeError`."""
    try:
        yield
    except (MemoryError, pyvips.Error, cv2.error, RuntimeError, OSError, ValueError) as error:
        if not isinstance(error, MemoryError) and not _NO_MEMORY.search(str(error)):
            raise
        advice = "Close other programs, work on fewer photos at once, or scale it down."
        raise TooLargeError(f"There is not enough memory for this picture. {advice}") from error


@contextmanager
def reading() -> Iterator[None]:
    """Wrap our own parsers and libvips, whose errors of damage have classes of their own."""
    try:
        with reporting_memory():
            yield
    except (struct.error, pyvips.Error) as error:
        raise damaged() from error


@contextmanager
def decoding() -> Iterator[None]:
    """Wrap a call of Pillow or pillow-heif, which report damage with built-in errors."""
    try:
        with reading():
            yield
    except (OSError, SyntaxError, EOFError, ValueError, RuntimeError, LookupError) as error:
        raise damaged() from error
