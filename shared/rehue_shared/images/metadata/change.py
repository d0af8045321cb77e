"""How an output differs from its photo, as far as its metadata must follow."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rehue_shared.images.orientation import Size


@dataclass(frozen=True, kw_only=True)
class Change:
    size: Size
    """Of the output, which is upright."""
    orientation: int = 1
    """Of the photo as it was stored."""
    reframed: bool = False
    """Whether the output shows only a part of the photo."""
    keeps_profile: bool = True
    keeps_location: bool = True
    edit: Mapping[str, str] = field(default_factory=dict)
    """The note for the XMP."""
