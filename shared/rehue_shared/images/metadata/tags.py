"""A file's metadata, whatever its format, and the choice of what an output carries."""

import re
from dataclasses import dataclass

from rehue_shared.choices import Metadata
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.directories import Directory
from rehue_shared.images.metadata.exif import Resolution, carry_exif, put_resolution, resolution_of
from rehue_shared.images.metadata.iptc import carry_iptc
from rehue_shared.images.metadata.location import holds_coordinates, names_location
from rehue_shared.images.metadata.photoshop import Resource, carry_resources
from rehue_shared.images.metadata.xmp import carry_xmp

# Converters copy EXIF and XMP into PNG texts, under keywords such as "exif:GPSLatitude".
_COPIED_FIELD = re.compile(r"(?i)^(exif|xmp|tiff|icc|thumb):|^raw profile")


@dataclass(frozen=True)
class Tags:
    """Everything but the pixels and the color profile."""

    exif: Directory | None = None
    xmp: tuple[bytes, ...] = ()
    """Packets. A JPEG may have a second one that extends the first; an output has at most one."""
    iptc: bytes = b""
    resolution: Resolution | None = None
    texts: tuple[tuple[str, bytes], ...] = ()
    """Keyword and text of PNG's texts, in UTF-8, and of JPEG's comments, whose keyword is "Comment"."""
    resources: tuple[Resource, ...] = ()
    """Photoshop's, but for the IPTC data."""

    def exif_with_resolution(self) -> Directory | None:
        """Return the EXIF for a format that has no other place for the resolution."""
        if not self.resolution or resolution_of(self.exif):
            return self.exif
        exif = self.exif.copy() if self.exif else Directory()
        put_resolution(exif, self.resolution)
        return exif


def carry_tags(tags: Tags, change: Change) -> tuple[Tags, list[str]]:
    """Return the tags of an output, and the names of what was left out."""
    if change.metadata == Metadata.NONE:
        return Tags(), ["metadata"] if tags.exif or tags.xmp or tags.iptc or tags.texts or tags.resources else []
    exif, dropped = carry_exif(tags.exif, change)
    xmp, dropped_xmp = carry_xmp(tags.xmp, change)
    iptc, dropped_iptc = carry_iptc(tags.iptc, location=change.keeps_location)
    resources, dropped_resources = carry_resources(tags.resources, change)
    dropped += dropped_xmp + dropped_iptc + dropped_resources

    texts = []
    for key, text in tags.texts:
        if not change.keeps_location and (names_location(key) or holds_coordinates(text)):
            dropped.append("location")
        elif not _COPIED_FIELD.search(key):
            texts.append((key, text))
    return Tags(exif, (xmp,) if xmp else (), iptc, tags.resolution, tuple(texts), resources), dropped
