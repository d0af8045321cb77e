"""The JPEGs that the page shows."""

from collections.abc import Sequence

from fastapi import Response

from rehue.batch.doubts import cutout
from rehue.result import Result
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Metadata
from rehue_shared.images import Source, encode_pixels, open_image

PREVIEW_SIDE = 1600  # sharp on a laptop's screen, and rendered in a blink
THUMBNAIL_SIDE = 240
CUTOUT_SIDE = 400
QUALITY = 90  # from here on, the encoder keeps color at full resolution


def as_jpeg(pixels: Bytes) -> bytes:
    """Encode 8-bit sRGB pixels."""
    return encode_pixels(pixels, "jpg", QUALITY)


def jpeg_response(data: bytes) -> Response:
    """Answer with a JPEG."""
    return Response(data, media_type="image/jpeg")


def picture_of(result: Result, side: int) -> bytes:
    """Return a result that is about `side` long. A large crop comes from the file, and all else from the preview."""
    frame = result.recipe and result.recipe.frame
    if not frame:
        return as_jpeg(result.preview(side))
    if side > PREVIEW_SIDE // 2:
        return result.encode("jpg", QUALITY, side, Metadata.NONE).data
    size = result.source.width, result.source.height
    return as_jpeg(result.preview(min(PREVIEW_SIDE, side * max(size) // max(frame.size_in(size)) + 1)))


def cutout_of(source: Source, corners: Sequence[float]) -> bytes:
    """Return the part of a photo around the points x, y, x, y…, in fractions of its width and height."""
    return as_jpeg(open_image(cutout(source, corners)).preview(CUTOUT_SIDE).pixels)
