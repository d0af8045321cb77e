import re
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_shared.errors import MessageError
from rehue_shared.swatch import decode_swatch, encode_swatch, swatch_box
from support.pictures import FILES, picture


def disc():
    return cv2.circle(np.zeros((512, 512), np.uint8), (256, 256), 200, 1, -1) > 0


@pytest.mark.parametrize("name", FILES)
def test_a_swatch_is_small_and_true_to_the_cell_means(name):
    data = encode_swatch(picture(name))
    cells = decode_swatch(data).pixels * 255
    error = cells - cv2.resize(picture(name), cells.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert len(data) <= 810
    assert error.std() < 10
    assert np.abs(error.mean(axis=(0, 1))).max() < 1


def test_noise_keeps_to_the_budget():
    assert len(encode_swatch(np.random.default_rng(0).integers(0, 2, (44, 44, 3), np.uint8) * 255)) <= 830


def test_a_red_detail_of_two_cells_keeps_its_color():
    reference = np.full((440, 440, 3), 90, np.uint8)
    reference[200:220, 200:210] = (230, 20, 20)
    red, green, _ = decode_swatch(encode_swatch(reference)).pixels[20, 20] * 255
    assert red - green > 90


def test_transparent_pixels_take_no_part():
    behind = np.where(disc()[..., None], picture("astronaut"), np.uint8([255, 0, 255]))
    data = encode_swatch(picture("astronaut"), disc())
    assert encode_swatch(behind, disc()) == data
    swatch = decode_swatch(data)
    assert swatch.box == pytest.approx((56 / 512, 56 / 512, 456 / 512, 456 / 512), abs=0.006)
    assert swatch.opaque.mean() == pytest.approx(np.pi / 4, abs=0.05)


@given(st.integers(1, 600), st.integers(1, 40), st.booleans(), st.integers(0, 255))
def test_any_shape_and_any_plain_color_come_back(long, short, upright, level):
    shape = (long, short, 3) if upright else (short, long, 3)
    swatch = decode_swatch(encode_swatch(np.full(shape, level, np.uint8)))
    assert swatch.pixels * 255 == pytest.approx(level, abs=0.01)


def test_the_documented_vector():
    page = (Path(__file__).parents[3] / "docs/internals/wire-swatch.md").read_text(encoding="utf-8")
    vector = bytes.fromhex(re.search(r"```hex\n(.*?)```", page, re.DOTALL)[1])
    reference = np.full((44, 44, 3), 100, np.uint8)
    reference[..., 0] = 60 + 2 * np.arange(44)
    assert encode_swatch(reference) == vector
    swatch = decode_swatch(vector)
    assert swatch.box == (0, 0, 1, 1)
    assert f"`{np.rint(swatch.pixels[0, 0] * 255).astype(int).tolist()}`" in page
    assert f"`{np.rint(swatch.pixels[-1, -1] * 255).astype(int).tolist()}`" in page


def test_a_newer_version_is_refused_by_name():
    with pytest.raises(MessageError, match="version 2"):
        swatch_box(b"\2" + encode_swatch(picture("cat"))[1:])


def test_cut_and_padded_swatches_are_refused():
    data = encode_swatch(picture("astronaut"), disc())
    for damaged in (data + b"\0", *(data[:length] for length in (*range(40), *range(40, len(data), 37)))):
        with pytest.raises(MessageError):
            decode_swatch(damaged)


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 255)), min_size=1, max_size=3))
def test_changed_bytes_give_a_sound_swatch_or_a_clear_error(changes):
    data = bytearray(encode_swatch(picture("astronaut")[::4, ::4], disc()[::4, ::4]))
    for position, value in changes:
        data[position] = value
    with suppress(MessageError):
        swatch = decode_swatch(bytes(data))
        assert 0 <= swatch.pixels.min() <= swatch.pixels.max() <= 1
        assert swatch.opaque.any()
