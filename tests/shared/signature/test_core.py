import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_shared.adjustment.controls import Controls, adjust
from rehue_shared.color import to_bytes, to_floats
from rehue_shared.errors import MessageError
from rehue_shared.images import Preview, open_image
from rehue_shared.signature.core import CORE_BYTES, CORE_SIDE, Core, measure_core
from support.faults import exposed
from support.pictures import picture, saved


def core_of(image):
    return measure_core(open_image(image).preview(CORE_SIDE))


@given(st.integers(1, CORE_SIDE), st.integers(1, CORE_SIDE), st.tuples(*[st.integers(0, 255)] * 3))
def test_a_plain_picture_of_any_shape_has_one_color(height, width, color):
    core = measure_core(Preview(np.full((height, width, 3), color, np.uint8)))
    colors = np.vstack([core.samples, core.quantiles, *core.edges])
    assert np.abs(255 * colors - color).max() < 0.1


def test_a_picture_of_two_halves():
    blue, orange = [20, 40, 120], [240, 160, 60]
    core = core_of(np.array([blue] * 24 + [orange] * 72, np.uint8)[:, None].repeat(96, axis=1))
    used = np.flatnonzero(core.shares > 1e-6)
    assert np.rint(255 * core.palette[used]).tolist() == [blue, orange]
    assert core.shares[used] == pytest.approx([0.25, 0.75], abs=1e-5)
    assert core.traits[used, 2] == pytest.approx([0.875, 0.375], abs=1e-5)
    assert np.rint(255 * core.quantiles[[0, 7, -1]]).tolist() == [[20, 40, 60], orange, [240, 160, 120]]
    assert np.rint(255 * core.levels[[0, -1]]).tolist() == [[20, 43, 120], [60, 173, 240]]
    assert np.rint(255 * np.array(core.edges)[:, -1]).tolist() == [[20, 40, 60], [240, 160, 120]]


@pytest.mark.parametrize("controls", [Controls(exposure=1.5, contrast=0.4), Controls(temperature=-0.8, saturation=0.2)])
def test_a_recolored_core_predicts_that_of_the_adjusted_photo(controls):
    def change(colors):
        return adjust(colors, np.array(controls, np.float32))

    photo = exposed(picture("cat"), 0.4)
    core, adjusted = core_of(photo), core_of(to_bytes(change(to_floats(photo))))
    for part in ("quantiles", "levels"):
        before, predicted, after = (getattr(each, part) for each in (core, core.recolored(change), adjusted))
        assert np.abs(predicted - after).mean() < 0.25 * np.abs(before - after).mean()


def test_only_the_quantiles_see_a_tiny_highlight():
    pixels = np.full((256, 384, 3), 50, np.uint8)
    pixels[::64, ::64] = 255
    core = core_of(pixels)
    assert core.quantiles[-1].tolist() == [1] * 3
    assert core.palette.max() < 0.25


def test_a_white_patch_counts_apart():
    photo = exposed(picture("cat"), 0.3)
    patched = cv2.rectangle(photo.copy(), (30, 30), (120, 90), (255, 255, 255), -1)
    assert np.abs(core_of(patched).quantiles - core_of(photo).quantiles).max() < 0.02
    assert core_of(patched).traits[-1, 0] == pytest.approx(0.05, abs=0.015)


def test_a_white_frame_is_cut_off_and_a_white_sky_is_not():
    photo = picture("cat")[:200, :300]
    framed, under_sky = (
        np.pad(photo, [*margins, (0, 0)], constant_values=255) for margins in ([(20, 20)] * 2, [(50, 0), (0, 0)])
    )
    assert core_of(framed).to_bytes() == core_of(photo[1:-1, 1:-1].copy()).to_bytes()
    assert core_of(under_sky).traits[-1, 0] > 0.15


def test_size_and_compression_barely_matter():
    pixels = picture("coffee")
    other = saved(cv2.resize(pixels, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC), quality=75)
    assert np.abs(core_of(pixels).colors - core_of(other).colors).mean() < 0.01


def test_the_palette_does_not_tell_left_from_right():
    pixels = cv2.resize(picture("cat"), (96, 96), interpolation=cv2.INTER_AREA)
    core, mirrored = core_of(pixels), core_of(pixels[:, ::-1].copy())
    assert np.allclose(core.palette, mirrored.palette, atol=1e-3)
    assert np.allclose(core.traits, mirrored.traits, atol=1e-3)


@given(st.binary(min_size=CORE_BYTES, max_size=CORE_BYTES))
def test_any_bytes_of_the_right_length_are_a_core(data):
    core = Core.from_bytes(data)
    assert core.to_bytes() == data
    assert sum(core.parts().values()) == len(data)


@pytest.mark.parametrize("length", [0, CORE_BYTES - 1, CORE_BYTES + 3])
def test_other_lengths_are_refused(length):
    with pytest.raises(MessageError, match=f"has {length}"):
        Core.from_bytes(bytes(length))
