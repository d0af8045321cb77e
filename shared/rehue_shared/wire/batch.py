"""A batch of signatures, from which a style is trained. docs/internals/wire-enhance.md describes its bytes."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rehue_shared.errors import TooFewPhotosError
from rehue_shared.images import Preview
from rehue_shared.limits import MIN_STYLE_PHOTOS
from rehue_shared.signature.core import CORE_BYTES, Core, measure_core
from rehue_shared.signature.paper import PAPER_BYTES, PaperSignature, measure_paper
from rehue_shared.wire.reader import Reader

VERSION = 2
_MAGIC = b"RB"


@dataclass(frozen=True)
class Example:
    """A photo to learn from: both its signatures, since one style serves every method."""

    core: Core
    paper: PaperSignature

    @classmethod
    def measure(cls, preview: Preview) -> Self:
        """Measure a preview that is `CORE_SIDE` long."""
        return cls(measure_core(preview), measure_paper(preview))


@dataclass(frozen=True)
class Batch:
    """Some of a style's good photos, and some of its low-quality ones."""

    good: Sequence[Example] = ()
    low: Sequence[Example] = ()

    def to_bytes(self) -> bytes:
        header = struct.pack("<2sBHH", _MAGIC, VERSION, len(self.good), len(self.low))
        return header + b"".join(photo.core.to_bytes() + photo.paper.to_bytes() for photo in (*self.good, *self.low))

    @classmethod
    def from_bytes(cls, body: bytes) -> Self:
        """Read a batch, leaving out good photos that are gray: as in the paper, they teach nothing about color."""
        reader = Reader(body, "batch of signatures")
        reader.open(_MAGIC, VERSION)
        good, low = reader.unpack("HH")
        photos = [
            Example(Core.from_bytes(reader.take(CORE_BYTES)), PaperSignature.from_bytes(reader.take(PAPER_BYTES)))
            for _ in range(good + low)
        ]
        reader.close()
        return cls([photo for photo in photos[:good] if not photo.paper.is_gray], photos[good:])


def require_enough(good: int, *, note: str = "") -> None:
    """Raise `TooFewPhotosError` unless a style can be learned from `good` color photos."""
    if good < MIN_STYLE_PHOTOS:
        raise TooFewPhotosError(
            f"A style needs at least {MIN_STYLE_PHOTOS} good color photos, and this one has {good}{note}. "
            f"Add {MIN_STYLE_PHOTOS - good} more."
        )
