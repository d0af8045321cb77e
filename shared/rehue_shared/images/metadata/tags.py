"""A file's metadata, whatever its format, and the choice of what an output carries."""

import re
from dataclasses import dataclass

from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.directories import Directory
from rehue_shared.images.metadata.exif import Resolution, carry_exif, put_resolution, resolution_of
from rehue_shared.images.metadata.iptc import carry_iptc
from rehue_shared.images.metadata.xmp import carry_xmp

# Converters copy EXIF and XMP into PNG texts, under keywords such as "exif:GPSLatitude".
_COPIED_FIELD = re.compile(r"(?i)^(exif|xmp|tiff|icc|thumb):|^raw profile")
_PLACE = re.compile(r"(?i)gps|latitude|longitude|altitude|location|\b(city|state|country)")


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

    def exif_with_resolution(self) -> Directory | None:
        """Return the EXIF for a format that has no other place for the resolution."""
        if not self.resolution or resolution_of(self.exif):
            return self.exif
        exif = self.exif.copy() if self.exif else Directory()
        put_resolution(exif, self.resolution)
        return exif


def carry_tags(tags: Tags, change: Change) -> tuple[Tags, list[str]]:
    """Return the tags of an output, and the names of what was left out."""
    exif, dropped = carry_exif(tags.exif, change)
    xmp, dropped_xmp = carry_xmp(tags.xmp, change)
    iptc, dropped_iptc = carry_iptc(tags.iptc, location=change.keeps_location)

    texts = [(key, text) for key, text in tags.texts if change.keeps_location or not _PLACE.search(key)]
    dropped += dropped_xmp + dropped_iptc + ["location"] * (len(texts) < len(tags.texts))
    kept = tuple((key, text) for key, text in texts if not _COPIED_FIELD.search(key))
    return Tags(exif, (xmp,) if xmp else (), iptc, tags.resolution, kept), dropped


def drop_tags(tags: Tags) -> tuple[Tags, list[str]]:
    """Return the tags of an output that keeps none, and the name of what was left out."""
    return Tags(), ["metadata"] * bool(tags.exif or tags.xmp or tags.iptc or tags.texts)
