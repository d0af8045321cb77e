"""How an output differs from its photo, as far as its metadata must follow."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.choices import Metadata
from rehue_shared.images.orientation import Size, turn_point, turned

Rectangle = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of a picture."""

_MIN_DEPTH = 1e-6  # keeps a point at or past a homography's horizon far outside, and finite


@dataclass(frozen=True, kw_only=True, eq=False)
class Geometry:
    """Where the places of a photo, as its file stores it, are in an upright output."""

    photo_size: Size
    """Upright."""
    size: Size
    """Of the output."""
    orientation: int = 1
    homography: Floats | None = None
    """Of a crop: from fractions of the upright photo to fractions of the output."""

    @property
    def stored_size(self) -> Size:
        return turned(self.photo_size, self.orientation)

    @property
    def is_cropped(self) -> bool:
        return self.homography is not None

    @property
    def is_identity(self) -> bool:
        """Whether every pixel stays where it was."""
        return self.orientation == 1 and not self.is_cropped and self.size == self.photo_size

    def point(self, x: float, y: float) -> tuple[float, float]:
        """Return the output's place for a stored one, both in fractions."""
        x, y = turn_point(x, y, self.orientation)
        if self.homography is None:
            return x, y
        across, down, depth = (self.homography @ (x, y, 1)).tolist()
        facing = float(np.sign(np.linalg.det(self.homography)))  # the depth's sign in a crop, which never mirrors
        depth = facing * max(facing * depth, _MIN_DEPTH)
        return across / depth, down / depth

    def rectangle(self, left: float, top: float, right: float, bottom: float) -> Rectangle | None:
        """Return the output's rectangle around a stored one, or None if a crop leaves its center out."""
        xs, ys = zip(*(self.point(x, y) for x in (left, right) for y in (top, bottom)), strict=True)
        if not self.is_cropped:
            return min(xs), min(ys), max(xs), max(ys)
        if not all(0 <= value <= 1 for value in self.point((left + right) / 2, (top + bottom) / 2)):
            return None
        return max(min(xs), 0), max(min(ys), 0), min(max(xs), 1), min(max(ys), 1)


@dataclass(frozen=True, kw_only=True)
class Change:
    """What was done to a photo, and what the user wants kept of its metadata."""

    geometry: Geometry | None = None
    """None where the output is a copy of the photo's file."""
    metadata: Metadata = Metadata.ALL
    keeps_profile: bool = True
    edit: Mapping[str, str] = field(default_factory=dict)
    """The note for the XMP."""

    @property
    def keeps_location(self) -> bool:
        return self.metadata == Metadata.ALL

    @property
    def keeps_unread_maps(self) -> bool:
        """Whether a map of the picture may be copied unread: no pixel moves, and a location in it would do no harm."""
        return self.keeps_location and (self.geometry is None or self.geometry.is_identity)

    @property
    def is_cropped(self) -> bool:
        return self.geometry is not None and self.geometry.is_cropped
