import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_shared.errors import MessageError
from rehue_shared.images import Preview, open_image
from rehue_shared.signature.core import (
    CORE_BYTES,
    CORE_SIDE,
    EDGES,
    LADDER,
    PALETTE,
    PEAKS,
    TAILS,
    VIVID,
    Core,
    measure_core,
)
from support.pictures import picture, saved


def colors_of(image):
    return measure_core(open_image(image).preview(CORE_SIDE)).colors.astype(int)


@given(st.integers(1, CORE_SIDE), st.integers(1, CORE_SIDE), st.tuples(*[st.integers(0, 255)] * 3))
def test_a_plain_picture_of_any_shape_has_one_color(height, width, color):
    core = measure_core(Preview(np.full((height, width, 3), color, np.uint8)))
    assert core.to_bytes() == bytes(color) * (CORE_BYTES // 3)


def test_a_picture_of_two_halves():
    blue, orange = [20, 40, 120], [240, 160, 60]
    colors = colors_of(np.array([blue] * 42 + [orange] * 42, np.uint8)[None].repeat(84, axis=0))
    assert colors[PALETTE].tolist() == ([blue] * 24 + [orange] * 24) * 3
    assert colors[LADDER].tolist() == [blue] * 10 + [orange] * 10
    rising, falling = [blue] * 3 + [orange] * 3, [orange] * 3 + [blue] * 3
    assert colors[TAILS].tolist() == rising * 2 + falling + rising * 2
    assert colors[VIVID].tolist() == ([blue] * 2 + [orange] * 2) * 2
    assert colors[PEAKS].tolist() == [[20, 40, 60]] * 4 + [[240, 160, 120]] * 4


def test_edges_have_a_dark_side_and_a_bright_one():
    stripes = np.tile(np.array([[30] * 3, [200] * 3], np.uint8), (84, 42, 1))
    assert colors_of(stripes)[EDGES, 0].tolist() == [30, 30, 200, 200]


def test_only_the_peaks_see_a_tiny_highlight():
    pixels = np.full((256, 384, 3), 50, np.uint8)
    pixels[::64, ::64] = 255
    colors = colors_of(pixels)
    assert colors[PEAKS][-1].tolist() == [255] * 3
    assert colors[: PEAKS.start].max() < 80


def test_size_and_compression_barely_matter():
    pixels = picture("coffee")
    other = saved(cv2.resize(pixels, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC), quality=75)
    assert np.abs(colors_of(pixels) - colors_of(other)).mean() < 1.5


def test_shuffling_a_cell_leaves_the_palette_nearly_alone():
    pixels = cv2.resize(picture("cat"), (84, 84), interpolation=cv2.INTER_AREA)
    shuffled = pixels.copy()
    shuffled[:28, :28] = np.random.default_rng(0).permutation(pixels[:28, :28].reshape(-1, 3)).reshape(28, 28, 3)
    assert np.abs(colors_of(pixels) - colors_of(shuffled))[PALETTE].mean() < 0.2


@given(st.binary(min_size=CORE_BYTES, max_size=CORE_BYTES))
def test_any_bytes_of_the_right_length_are_a_core(data):
    core = Core.from_bytes(data)
    assert core.to_bytes() == data
    assert sum(core.parts().values()) == len(data)


@pytest.mark.parametrize("length", [0, CORE_BYTES - 1, CORE_BYTES + 3])
def test_other_lengths_are_refused(length):
    with pytest.raises(MessageError, match=f"has {length}"):
        Core.from_bytes(bytes(length))
