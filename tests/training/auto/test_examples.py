import numpy as np
import pytest

from support.pictures import picture
from training.auto import faults
from training.auto.edits import edit
from training.auto.examples import FAULTS_A_VIEW, make_examples
from training.auto.graphics import draw_page, draw_screen

RAMP = np.arange(256, dtype=np.uint8)[None, :, None].repeat(3, axis=2)


@pytest.mark.parametrize("draw", [faults.draw_faults, faults.draw_manners])
def test_no_recoloring_swaps_tones(draw):
    tables = np.array([recoloring.table for recoloring in draw(500, np.random.default_rng(0))], int)
    assert np.diff(tables, axis=1).min() >= 0


def test_manners_keep_black_and_white():
    for manner in faults.draw_manners(50, np.random.default_rng(0)):
        assert manner(RAMP)[0, [0, -1]].tolist() == [[0] * 3, [255] * 3]


def test_faults_come_in_all_grades_and_both_directions():
    middles = np.array([fault(RAMP)[0, 128].mean() for fault in faults.draw_faults(500, np.random.default_rng(0))])
    assert np.histogram(middles, [0, 32, 64, 96, 120, 136, 160, 255])[0].min() >= 5


def test_only_faulty_examples_differ_from_their_targets():
    good, faulty = make_examples([picture("cat")[::3, ::3]] * 5, np.random.default_rng(0), views=10)
    assert len(faulty.colors) == 10 * FAULTS_A_VIEW
    assert np.array_equal(good.probes, good.targets)
    assert (faulty.probes != faulty.targets).any(axis=(1, 2)).all()


def test_an_edit_does_what_its_sizes_say():
    rng, photo = np.random.default_rng(0), picture("astronaut")[::8, ::8]
    edited, sizes = map(np.array, zip(*(edit(photo, rng) for _ in range(300)), strict=True))
    warmth, _, brightness, *_, saturation = sizes.T
    red, _, blue = edited.mean(axis=(1, 2)).T
    effects = red - blue, edited.mean(axis=(1, 2, 3)), (edited[..., 0] - edited[..., 2].astype(int)).std(axis=(1, 2))
    for size, effect in zip((warmth, brightness, saturation), effects, strict=True):
        assert np.corrcoef(size, effect)[0, 1] > 0.4


@pytest.mark.parametrize("seed", range(4))
def test_graphics_have_something_written_on_them(seed):
    rng = np.random.default_rng(seed)
    for drawing in (draw_page(rng), draw_screen(rng, picture("cat"))):
        assert (np.abs(np.diff(drawing[..., 1].astype(int))) > 20).mean() > 0.001
