"""What the reader of each format finds in a header, and what its writer is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pyvips

from rehue_shared.errors import ImageError
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.tags import Tags

BAND_ROWS = 64
"""Rows written at a time: whole JPEG blocks, and at the greatest width still few enough for one restart interval."""
MAX_PARTS = 2**19
"""The most chunks or boxes that are read of a file. The largest PNGs have half as many; tiny ones cost memory."""


@dataclass(frozen=True)
class Fidelity:
    """How much of a picture its compression keeps."""

    lossless: bool = True
    quality: int | None = None
    """1 to 100. None leaves it to the writer, which picks one that shows no loss."""
    subsampled: bool = False
    """Whether color has half the resolution in both directions."""
    bits: int | None = None
    """10 or 12, where 16-bit samples hold fewer."""
    compressed: bool = True


@dataclass(frozen=True)
class Stored:
    """A picture as its file holds it, not yet decoded or turned upright."""

    width: int
    height: int
    decode: Callable[[], pyvips.Image | Pixels]
    decode_reduced: Callable[[int], pyvips.Image] | None = None
    """Decodes at 1/1, 1/2, 1/4 or 1/8 of the size, in a format where that is cheaper than keeping the pixels."""
    orientation: int = 1
    profile: bytes | None = None
    fidelity: Fidelity = field(default_factory=Fidelity)
    tags: Tags = field(default_factory=Tags)
    extras: Sequence[str] = ()
    """The names of what else the file holds, which no output carries."""


@dataclass(frozen=True)
class Encoding:
    """How to write pixels, and what to write beside them."""

    fidelity: Fidelity
    profile: bytes | None = None
    tags: Tags = field(default_factory=Tags)


def animation_error() -> ImageError:
    """Return the refusal of an animation."""
    return ImageError("This is an animation, and rehue corrects still pictures only. Export one frame.")


def raw_error() -> ImageError:
    """Return the refusal of a camera RAW file."""
    return ImageError("This is a camera RAW file, which rehue does not develop. Export it as JPEG or TIFF first.")
