"""The photographer's options."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.commands import put, rehue, tree
from support.pictures import dull, saved


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(float)


def test_set_fixes_controls_and_strength_goes_past_one():
    put(Path("a.jpg"), saved(dull("cat")[::2, ::2]))
    command = ("enhance", "a.jpg", "--set", "exposure=0.5", "--set", "Black-Point = 0", "--json")
    parameters = rehue(*command, "-o", "once.jpg").records[0]["parameters"]
    assert (parameters["exposure"], parameters["black_point"]) == (pytest.approx(0.5), 0)
    rehue(*command, "-o", "twice.jpg", "--strength", 2)
    assert pixels("a.jpg").mean() < pixels("once.jpg").mean() < pixels("twice.jpg").mean()


def test_gray_makes_a_spot_neutral():
    photo = dull("cat")[::2, ::2].copy()
    photo[:40, -50:] = (130, 110, 80)
    put(Path("a.png"), saved(photo, "PNG"))
    rehue("enhance", "a.png", "--gray", "0.9,0.1")
    assert np.ptp(pixels("a.rehue.png")[15, -22]) <= 3


def test_a_series_evens_out_its_frames_around_an_unreadable_one():
    for name, stops in {"a": -0.5, "c": -1.5}.items():
        put(Path(f"in/{name}.jpg"), saved(dull("cat", stops=stops)[::2, ::2]))
    put(Path("in/b.jpg"), b"no picture")
    run = rehue("enhance", "in", "-o", "out", "--series", "--set", "exposure=0.2", "--json")
    assert (run.statuses, [record["requests"] for record in run.records]) == (
        ["enhanced", "error", "enhanced"],
        [1, 0, 1],
    )
    assert "series" in run.records[0]["message"].lower()
    assert rehue("enhance", "in/b.jpg", "--series", "--json").statuses == ["error"]
    rehue("enhance", "in", "-o", "even", "--series")
    assert abs(pixels("even/a.jpg").mean() - pixels("even/c.jpg").mean()) < 3


@pytest.mark.parametrize(
    "options",
    [
        ["--set", "glow=1"],
        ["--set", "exposure"],
        ["--set", "exposure=nan"],
        ["--set", "tint=0", "--set", "tint=0.1"],
        ["--gray", "0.5"],
        ["--gray", "120,80"],
        ["--strength", 2.1],
        ["--series", "--variants", 2],
    ],
)
def test_wrong_usage_exits_2_before_any_photo_is_read(options):
    run = rehue("enhance", "missing.jpg", *options, "--json")
    assert (run.status, run.out, tree(Path())) == (2, "", [])
