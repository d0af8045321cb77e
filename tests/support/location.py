"""Photos with a GPS position, written and read by Pillow."""

import io

from PIL import ExifTags, Image

from support.pictures import saved


def located(pixels):
    """An array as a JPEG that says where it was shot."""
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Test"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N", ExifTags.GPS.GPSLatitude: (48.0, 8.0, 0.0)}
    return saved(pixels, exif=exif)


def has_location(data):
    with Image.open(io.BytesIO(data)) as image:
        return bool(image.getexif().get_ifd(ExifTags.IFD.GPSInfo))
