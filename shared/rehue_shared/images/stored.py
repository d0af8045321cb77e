"""What the reader of each format finds in a header, and what its writer is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pyvips

from rehue_shared.images.attachments.auxiliary import Auxiliary
from rehue_shared.images.attachments.motion import Motion
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.tags import Tags
from rehue_shared.records import record

BAND_ROWS = 64
"""Rows written at a time: whole JPEG blocks, and at the greatest width still few enough for one restart interval."""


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
    hevc_density: float | None = None
    """The bytes a pixel of a HEIC photo, which tells no quality."""


@record
class Stored:
    """A picture as its file holds it, not yet decoded or turned upright."""

    width: int
    height: int
    decode: Callable[[], pyvips.Image | Pixels]
    decode_reduced: Callable[[int], pyvips.Image] | None = None
    """Decodes at 1/1, 1/2, 1/4 or 1/8 of the size, in a format where that is cheaper than keeping the pixels."""
    decode_padded: Callable[[int], pyvips.Image] | None = None
    """The same, for a file in which the decoder found spare bytes. It checks more slowly that nothing is missing."""
    orientation: int = 1
    turned_from: int = 1
    """The orientation that the decoder undoes by itself. Places in the metadata are from before it."""
    profile: bytes | None = None
    fidelity: Fidelity = field(default_factory=Fidelity)
    tags: Tags = field(default_factory=Tags)
    auxiliaries: Sequence[Auxiliary] = ()
    motion: Motion = field(default_factory=Motion)
    extras: Sequence[str] = ()
    """The names of what else the file holds, which no output carries."""


@record
class Encoding:
    """How to write pixels, and what to write beside them."""

    fidelity: Fidelity
    profile: bytes | None = None
    tags: Tags = field(default_factory=Tags)
    auxiliaries: Sequence[Auxiliary] = ()
    motion: Motion = field(default_factory=Motion)
