"""Which files a run takes from folders as people have them."""

import os
from pathlib import Path

import pytest

from support.commands import put, rehue, tree
from support.folders import DULL, photos


def test_a_folder_is_mirrored_and_strays_are_passed_over():
    kept = ["2 [b] é.JPG", "trip/{n} 写真.jpeg"]
    photos(*(f"in/{name}" for name in kept), "in/no-suffix", "in/._a.jpg", "in/.cache/a.jpg", "in/a.rehue.jpg")
    for stray in (".DS_Store", "a.xmp", "a.mov"):
        put(Path("in", stray), b"\0\0\0\x14ftypqt  ")
    os.mkfifo("in/pipe.jpg")
    run = rehue("enhance", "in", "-o", "out", "--json")
    assert (run.status, run.statuses) == (0, ["enhanced"] * 3)
    assert tree(Path("out")) == sorted([*kept, "no-suffix.jpg"])
    assert "Passed over 6 files" in run.err


@pytest.mark.parametrize("naming", [[], ["-o", "in/out"], ["--name", "{name}-fixed"]])
def test_results_among_the_photos_are_not_enhanced_again(naming):
    photos("in/a.jpg")
    rehue("enhance", "in", *naming, "--compare")
    assert rehue("enhance", "in", *naming, "--skip-existing", "--json").statuses == ["skipped"]


@pytest.mark.parametrize("template", ["{name}-fixed", "fixed/{name}", "trip ({n:03})"])
def test_the_copy_of_an_unchanged_photo_is_an_earlier_result_too(template):
    photos("in/a.jpg", "in/twin of a.jpg")
    command = ("enhance", "in", "--name", template, "--strength", 0, "--skip-existing", "--json")
    assert rehue(*command).statuses == ["unchanged"] * 2
    assert rehue(*command).statuses == ["skipped"] * 2


def test_a_photo_that_is_only_named_like_a_result_is_kept_and_protected():
    photos("in/a.jpg")
    mine = put(Path("in/a-fixed.jpg"), DULL[:-3] + b"\0" + DULL[-2:]).read_bytes()
    run = rehue("enhance", "in", "--name", "{name}-fixed", "--overwrite", "--json")
    assert (len(run.records), Path("in/a-fixed.jpg").read_bytes()) == (2, mine)


def test_a_shell_pattern_may_name_the_last_runs_files():
    photos("a.jpg")
    rehue("enhance", "a.jpg", "--variants", 2, "--compare", "--save-lut", "--format", "png")
    assert len(tree(Path())) == 6
    assert rehue("enhance", *tree(Path()), "--json").statuses == ["enhanced"]


def test_a_photo_that_is_named_twice_is_done_once():
    photos("in/trip/a.jpg")
    assert rehue("enhance", "in", "in/trip", "in/trip/a.jpg", "--json").statuses == ["enhanced"]


def test_a_folder_of_results_can_be_an_input_on_purpose():
    photos("in/a.jpg")
    rehue("enhance", "in", "-o", "once")
    assert "Name a file" in rehue("enhance", "once").err
    assert rehue("enhance", "once/a.jpg", "--dry-run").status == 0
    assert rehue("enhance", "once", "-o", "twice").status == 0
    assert tree(Path("twice")) == ["a.jpg"]


def test_a_raw_file_with_a_jpeg_twin_is_passed_over_and_counted():
    photos("card/DSC_1.JPG", "card/PXL.RAW-01.COVER.jpg")
    for name in ("dsc_1.NEF", "PXL.RAW-02.ORIGINAL.dng"):
        put(Path("card", name), b"II*\0")
    for paths in (["card"], sorted(Path("card").iterdir())):
        run = rehue("enhance", *paths, "--dry-run")
        assert (run.status, "Passed over 2 RAW files" in run.err) == (0, True)
    put(Path("card/DSC_2.NEF"), b"II*\0")
    assert "DSC_2.NEF" in rehue("enhance", "card", "--dry-run").err


def test_a_linked_folder_is_followed_once():
    photos("in/trip/a.jpg", "far/b.jpg", "beside.jpg")
    for link, target in {
        "in/a": "trip",
        "in/far": "../far",
        "in/far2": "../far",
        "in/up": "..",
        "far/in": "../in",
    }.items():
        Path(link).symlink_to(target)
    assert rehue("enhance", "in", "-o", "out").status == 0
    assert tree(Path("out")) == ["far/b.jpg", "trip/a.jpg"]
