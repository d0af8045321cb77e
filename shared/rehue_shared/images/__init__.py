"""Image files, in and out."""

from rehue_shared.images.formats import IMAGE_SUFFIXES, RAW_SUFFIXES, Format, output_format, sniff_format
from rehue_shared.images.source import ImageInput, Preview, Source, encode_pixels, is_rehue_output, open_image

__all__ = [
    "IMAGE_SUFFIXES",
    "RAW_SUFFIXES",
    "Format",
    "ImageInput",
    "Preview",
    "Source",
    "encode_pixels",
    "is_rehue_output",
    "open_image",
    "output_format",
    "sniff_format",
]
