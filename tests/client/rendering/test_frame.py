import cv2
import numpy as np
import pytest

from rehue.rendering import Frame, render_array, render_file, render_pixels
from rehue.rendering.frame import rectify
from rehue_shared.geometry import SQUARE, project
from rehue_shared.images import open_image
from support.image_files import Tint, distance, exif_with, file_of, seen, small

PHOTO = small(200, 100)
TILTED = ((0.2, 0.1), (0.85, 0.2), (0.8, 0.9), (0.1, 0.8))


def test_an_upright_frame_is_an_exact_crop_of_the_painted_photo():
    frame, tint = Frame(corners=((0.1, 0.2), (0.6, 0.2), (0.6, 0.7), (0.1, 0.7)), aspect=2), Tint(slope=0.1)
    assert np.array_equal(render_pixels(PHOTO, tint, frame=frame), render_pixels(PHOTO, tint)[20:70, 20:120])


def test_the_first_corner_becomes_the_top_left():
    frame = Frame(corners=((1, 0), (1, 1), (0, 1), (0, 0)), aspect=0.5)
    assert np.array_equal(render_pixels(PHOTO, None, frame=frame), np.rot90(PHOTO))


@pytest.mark.parametrize("max_size", [None, 100])
def test_perspective_is_undone(max_size):
    corners = np.float32([(0, 0), (200, 0), (200, 100), (0, 100)]), np.float32(TILTED) * np.float32([600, 400])
    matrix = cv2.getPerspectiveTransform(corners[0] - 0.5, corners[1] - 0.5)
    shot = open_image(cv2.warpPerspective(PHOTO, matrix, (600, 400), borderMode=cv2.BORDER_REPLICATE))
    result = seen(render_file(shot, None, frame=Frame(corners=TILTED, aspect=2), max_size=max_size).data)
    assert result.shape == ((50, 100, 3) if max_size else (286, 573, 3))
    assert distance(*(cv2.resize(pixels, (100, 50), interpolation=cv2.INTER_AREA) for pixels in (result, PHOTO))) < 2


def test_fine_stripes_do_not_alias_in_a_small_output():
    stripes = np.zeros((600, 600, 3), np.uint8)
    stripes[:, ::2] = 255
    result = seen(render_file(open_image(stripes), None, frame=Frame(corners=TILTED, aspect=1), max_size=90).data)
    assert np.ptp(result) <= 4


def test_what_lies_outside_the_photo_is_white_or_transparent():
    frame = Frame(corners=((-0.2, 0), (1, 0), (1, 1), (-0.2, 1)), aspect=2.4)
    assert (render_pixels(PHOTO, None, frame=frame)[:, :38] == 255).all()
    result = render_array(open_image(np.dstack([PHOTO, np.full((100, 200), 255, np.uint8)])), None, frame=frame)
    assert not result[:, :38, 3].any()
    assert np.array_equal(result[:, 40:, :3], PHOTO)


def test_a_huge_frame_cannot_fill_the_memory():
    width, height = Frame(corners=((-8, -8), (9, -8), (9, 9), (-8, 9)), aspect=100).size_in((4000, 3000))
    assert width * height < 2 * 4000 * 3000


@pytest.mark.parametrize("corners", [TILTED[::-1], ((0, 0),) * 4, ((0, 0), (1, 1), (1, 0), (0, 1))])
def test_a_mirrored_empty_or_twisted_frame_is_refused(corners):
    with pytest.raises(ValueError, match="clockwise"):
        Frame(corners=corners, aspect=1)


@pytest.mark.parametrize(("pad", "window"), [(1, np.s_[50:150, :]), (4, np.s_[:, 100:300])])
def test_a_padded_crop_is_centered_on_white(pad, window):
    frame = Frame(corners=SQUARE.tolist(), aspect=2, pad=pad)
    result = render_pixels(PHOTO, None, frame=frame)
    assert result.shape[1] == pad * len(result)
    assert np.array_equal(result[window], PHOTO)
    top_left = project(frame.homography(), SQUARE[0]) * result.shape[1::-1]
    assert top_left == pytest.approx([window[1].start or 0, window[0].start or 0], abs=1e-3)
    result[window] = 255
    assert result.min() == 255


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_round_corners_are_opaque_white(channels, dtype, white):
    frame = Frame(corners=SQUARE.tolist(), aspect=2, radius=0.2)
    result = rectify(np.zeros((100, 200, channels), dtype), frame, (200, 100))
    assert (result[[0, 0, -1, -1], [0, -1, 0, -1]] == white).all()
    assert result.sum() / channels / white == pytest.approx((4 - np.pi) * 20**2, rel=0.02)


@pytest.mark.parametrize("shift", [(0, 0), (-0.4, 0.5), (0.1, -0.3), (2, 2)])
@pytest.mark.parametrize("orientation", [1, 6])
def test_painting_only_a_frames_window_changes_nothing(shift, orientation):
    frame, tint = Frame(corners=(np.array(TILTED) * 0.6 + 0.3 + shift).tolist(), aspect=1), Tint(slope=0.1)
    source = open_image(file_of(small(400, 300), "JPEG", exif=exif_with(orientation)))
    crop = render_array(source, tint, frame=frame)
    assert cv2.absdiff(crop, rectify(render_array(source, tint), frame, crop.shape[1::-1])).max() <= 1
