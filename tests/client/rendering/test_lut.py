import shutil
import subprocess

import numpy as np
import pytest

from rehue.corrections.auto import ControlsCorrection
from rehue.rendering import cube, render_pixels
from rehue.rendering.lut import FINE_LUT_SIZE, LUT_SIZE
from rehue_shared.color import delta_e, to_floats
from support.image_files import Tint, file_of, seen
from support.pictures import picture


def test_red_changes_fastest_and_values_stay_in_range():
    rows = np.loadtxt(cube(Tint(), strength=0.5).splitlines()[2:])
    assert rows.shape == (LUT_SIZE**3, 3)
    assert rows[1] == pytest.approx([1.1 / (LUT_SIZE - 1), 0, 0], abs=1e-3)
    assert rows[-1] == pytest.approx([1, 1, 0.9], abs=1e-3)
    assert (rows.min(), rows.max()) == (0, 1)


def test_a_local_part_is_left_out_and_the_file_says_so():
    lifted, plain = (cube(ControlsCorrection(exposure=0.1, backlight=stops)).splitlines() for stops in (2, 0))
    assert lifted.pop(1).startswith("# The global part only")
    assert lifted == plain


def test_a_title_cannot_break_the_file():
    assert cube(ControlsCorrection(), title='é"\nLUT_3D_SIZE 2').splitlines()[:2] == [
        'TITLE "___LUT_3D_SIZE 2"',
        f"LUT_3D_SIZE {LUT_SIZE}",
    ]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_ffmpeg_renders_the_same_picture(tmp_path):
    pixels, adjustment = (
        picture("coffee"),
        ControlsCorrection(exposure=0.8, black_point=0.03, shadows=0.2, saturation=0.2),
    )
    (tmp_path / "a.cube").write_text(cube(adjustment))
    (tmp_path / "a.png").write_bytes(file_of(pixels, "PNG"))
    subprocess.run(["ffmpeg", "-v", "error", "-i", "a.png", "-vf", "lut3d=a.cube", "b.png"], cwd=tmp_path, check=True)
    theirs, ours = seen((tmp_path / "b.png").read_bytes()), render_pixels(pixels, adjustment)
    assert delta_e(to_floats(theirs), to_floats(ours)).mean() < 0.5


@pytest.mark.parametrize(("stops", "size"), [(0.1, LUT_SIZE), (5, FINE_LUT_SIZE)])
def test_only_a_steep_curve_gets_the_finer_table(stops, size):
    assert f"LUT_3D_SIZE {size}\n" in cube(ControlsCorrection(exposure=stops))
