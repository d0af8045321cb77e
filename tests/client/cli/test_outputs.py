"""Which files a run writes, and under what names."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.commands import put, rehue, tree
from support.folders import DULL, DULL_PNG, photos
from support.pictures import dull, saved


def test_several_folders_keep_their_names():
    photos("a/x.jpg", "b/x.jpg", "y.jpg")
    assert rehue("enhance", "a", "b/", "y.jpg", "y.jpg", "-o", "out").status == 0
    assert tree(Path("out")) == ["a/x.jpg", "b/x.jpg", "y.jpg"]


def test_nothing_is_overwritten_unless_asked():
    photos("a.jpg")
    mine = put(Path("a.rehue.jpg"), b"mine")
    refused = rehue("enhance", "a.jpg")
    assert (refused.status, mine.read_bytes()) == (1, b"mine")
    assert "--overwrite" in refused.err
    assert rehue("enhance", "a.jpg", "--overwrite").status == 0
    assert mine.read_bytes().startswith(b"\xff\xd8")


@pytest.mark.parametrize("output", ["in", "in/a.jpg", "link"])
def test_an_input_is_never_overwritten(output):
    photos("in/a.jpg")
    Path("link").symlink_to("in")
    assert rehue("enhance", "in/a.jpg", "-o", output, "--overwrite").status == 1
    assert Path("in/a.jpg").read_bytes() == DULL


def test_two_inputs_for_one_output_are_caught_before_either_is_written():
    photos("in/a.jpg", "in/a.png", "in/b.jpg")
    run = rehue("enhance", "in", "-o", "out", "--format", "jpg", "--overwrite", "--json")
    assert run.statuses == ["error", "error", "enhanced"]
    assert "a.png" in run.records[0]["message"]
    assert tree(Path("out")) == ["b.jpg"]
    advised = run.records[0]["message"].split("'")[1]
    assert rehue("enhance", "in", "-o", "out", "--format", "jpg", "--name", advised).status == 0


def test_the_output_is_named_for_what_it_holds():
    put(Path("really-png.jpg"), DULL_PNG)
    rehue("enhance", "really-png.jpg")
    rehue("enhance", "really-png.jpg", "-o", "small.webp", "--max-size", 50)
    with Image.open("really-png.rehue.png") as first, Image.open("small.webp") as second:
        assert (first.format, second.format, second.width) == ("PNG", "WEBP", 50)


def test_numbers_follow_the_order_of_shooting_and_a_shifted_resume_is_refused():
    photos("in/img10.jpg", "in/img9.jpg")
    command = ("enhance", "in", "-o", "out", "--name", "trip-{n:03}", "--skip-existing", "--json")
    first = rehue(*command).records
    assert [(Path(one["input"]).name, one["output"]) for one in first] == [
        ("img9.jpg", "out/trip-001.jpg"),
        ("img10.jpg", "out/trip-002.jpg"),
    ]
    assert rehue(*command).statuses == ["skipped", "skipped"]
    put(Path("in/img1.jpg"), saved(dull("coffee")))
    assert rehue(*command).statuses[0] == "error"


def test_a_dry_run_writes_nothing():
    photos("in/a.jpg")
    run = rehue("enhance", "in", "-o", "out", "--dry-run", "--save-recipe", "--compare", "--json")
    assert (run.records[0]["output"], run.records[0]["planned"]) == (None, "out/a.jpg")
    assert not Path("out").exists()


def test_an_unchanged_photo_is_copied_or_left_out():
    photos("a.jpg")
    assert rehue("enhance", "a.jpg", "-o", "copy.jpg", "--strength", 0, "--json").statuses == ["unchanged"]
    assert Path("copy.jpg").read_bytes() == DULL
    rehue("enhance", "a.jpg", "-o", "smaller.jpg", "--strength", 0, "--quality", 30)
    assert Path("smaller.jpg").stat().st_size < len(DULL)
    assert rehue("enhance", "a.jpg", "--strength", 0, "--only-changed").status == 0
    assert not Path("a.rehue.jpg").exists()


@pytest.mark.parametrize("format", ["BMP", "GIF"])
def test_an_unchanged_bmp_or_gif_becomes_a_png_of_the_same_pixels(format):
    photo = put(Path(f"a.{format}"), saved(dull("cat"), format))
    assert rehue("enhance", photo, "--strength", 0, "--json").statuses == ["unchanged"]
    with Image.open(photo) as before, Image.open("a.rehue.png") as after:
        assert (after.format, after.convert("RGB").tobytes()) == ("PNG", before.convert("RGB").tobytes())


def test_a_resumed_run_keeps_its_own_recipe_but_no_other():
    photos("a.jpg")
    command = ("enhance", "a.jpg", "--save-recipe", "--skip-existing", "--json")
    rehue(*command)
    Path("a.rehue.jpg").unlink()
    assert "a.rehue.jpg.json was made from" in rehue(*command, "--strength", 0.5).records[0]["message"]
    assert rehue(*command).statuses == ["enhanced"]


def test_variants_are_written_with_their_recipes():
    photos("a.jpg")
    record = rehue("enhance", "a.jpg", "--variants", 3, "--save-recipe", "--json").records[0]
    outputs = [record["output"], *(variant["output"] for variant in record["variants"])]
    assert outputs == ["a.rehue.jpg", "a.rehue.v2.jpg", "a.rehue.v3.jpg"]
    assert len({Path(output).read_bytes() for output in outputs}) == 3
    assert all(Path(f"{output}.json").exists() for output in outputs)


def test_the_review_page_shows_pictures_first_and_names_as_text():
    photos("in/<img src=x>.jpg", "in/b.jpg")
    put(Path("in/a-cut.jpg"), DULL[:500])
    rehue("enhance", "in", "-o", "out", "--compare")
    page = Path("out/rehue-review/index.html").read_text()
    assert "&lt;img src=x&gt;.jpg" in page
    assert page.count("<img ") == 2
    assert tree(Path("out/rehue-review")) == ["0001.jpg", "0003.jpg", "index.html"]
    assert page.rindex("<img ") < page.index("a-cut.jpg")


@pytest.mark.parametrize("naming", [[], ["--name", "{n}"]])
def test_the_review_of_a_resumed_run_shows_the_earlier_photos_too(naming):
    photos("in/a.jpg")
    rehue("enhance", "in", "-o", "out", *naming)
    photos("in/b.jpg")
    run = rehue("enhance", "in", "-o", "out", *naming, "--skip-existing", "--compare", "--json")
    assert run.statuses == ["skipped", "enhanced"]
    assert Path("out/rehue-review/index.html").read_text().count("<img ") == 2
    with Image.open(run.records[0]["sheet"]) as skipped, Image.open(run.records[1]["sheet"]) as fresh:
        assert np.abs(np.asarray(skipped, int) - fresh).mean() < 2


def test_every_file_made_from_a_photo_has_its_date_and_permissions():
    photos("in/a.jpg")
    Path("in/a.jpg").chmod(0o600)
    os.utime("in/a.jpg", (1e9, 1e9))
    rehue("enhance", "in/a.jpg", "-o", "out", "--save-recipe", "--compare")
    statuses = [path.stat() for path in Path("out").iterdir()]
    assert [(status.st_mode & 0o777, status.st_mtime) for status in statuses] == [(0o600, 1e9)] * 3
