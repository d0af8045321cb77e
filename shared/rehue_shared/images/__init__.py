"""Image files, in and out.

`source` opens a picture: `formats` tells what it is, `containers` reads its header, `profiles` gives its numbers a
meaning, and `raster` and `preview` hand out its pixels. `metadata` and `attachments` choose what an output carries,
and `writing` encodes it.
"""

from rehue_shared.images.formats import IMAGE_SUFFIXES, RAW_SUFFIXES, Format, output_format, sniff_format
from rehue_shared.images.preview import Preview
from rehue_shared.images.source import ImageInput, Source, edit_note, has_location, is_rehue_output, open_image
from rehue_shared.images.writing import encode_pixels

__all__ = [
    "IMAGE_SUFFIXES",
    "RAW_SUFFIXES",
    "Format",
    "ImageInput",
    "Preview",
    "Source",
    "edit_note",
    "encode_pixels",
    "has_location",
    "is_rehue_output",
    "open_image",
    "output_format",
    "sniff_format",
]
