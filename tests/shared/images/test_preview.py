import cv2
import numpy as np
import pytest

from rehue_shared.images import Preview, open_image
from support.image_files import distance, file_of, small, with_alpha

PHOTO = small(800, 600)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize(("side", "size"), [(100, (100, 75)), (333, (333, 250)), (2000, (800, 600))])
def test_a_preview_is_the_average_and_is_never_enlarged(format, side, size):
    expected = cv2.resize(PHOTO, size, interpolation=cv2.INTER_AREA)
    assert distance(open_image(file_of(PHOTO, format)).preview(side).pixels, expected) < 3


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1), (3, 2000)])
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_sliver_keeps_at_least_one_pixel(shape, format):
    pixels = np.full((*shape, 4 if format == "PNG" else 3), 200, np.uint8)
    preview = open_image(file_of(pixels, format)).preview(50)
    assert sorted(preview.pixels.shape[:2]) == [1, min(50, max(shape))]
    assert (preview.pixels == 200).all()


def test_a_smaller_preview_needs_no_decoder_and_shares_no_pixels(monkeypatch):
    source = open_image(file_of(PHOTO, "JPEG"))
    source.preview(400).pixels[:] = 0
    monkeypatch.setattr(source, "raster", None)
    assert distance(source.preview(400).pixels, cv2.resize(PHOTO, (400, 300))) < 2
    assert source.preview(100).pixels.shape == (75, 100, 3)
    assert source.nbytes == len(source.data) + 400 * 300 * 3


def test_transparent_pixels_take_no_part():
    pixels = with_alpha(PHOTO)
    other = pixels.copy()
    other[other[..., 3] == 0, :3] = (0, 255, 0)
    first, second = open_image(pixels).preview(100), open_image(other).preview(100)
    assert np.array_equal(first.pixels, second.pixels)
    assert not first.opaque[:, :60].any()
    assert first.opaque[:, 70:].all()


@pytest.mark.parametrize("alpha", [0, 40, 255])
def test_an_even_alpha_hides_nothing_from_the_analysis(alpha):
    assert open_image(np.dstack([PHOTO, np.full(PHOTO.shape[:2], alpha, np.uint8)])).preview(50).opaque is None


def test_gray_is_told_by_content_and_one_red_thing_is_color():
    gray = PHOTO[..., [1, 1, 1]]
    assert open_image(file_of(gray, "JPEG", quality=60)).preview(200).is_gray
    gray[:80, :80] = (200, 30, 30)
    assert not Preview(gray).is_gray
