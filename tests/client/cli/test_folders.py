"""What gets read and written when `enhance` meets folders as people have them."""

import errno
import gc
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import pytest
from PIL import Image

from rehue_shared.images import Source
from support.commands import put, rehue, tree
from support.pictures import dull, saved
from support.servers import running_server

DULL = saved(dull("cat", stops=-2.5)[::2, ::2])
DULL_PNG = saved(dull("cat", stops=-2.5)[::2, ::2], "PNG")


def photos(*names):
    for name in names:
        put(Path(name), DULL_PNG if name.endswith(".png") else DULL)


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


def test_several_folders_keep_their_names():
    photos("a/x.jpg", "b/x.jpg", "y.jpg")
    assert rehue("enhance", "a", "b/", "y.jpg", "y.jpg", "-o", "out").status == 0
    assert tree(Path("out")) == ["a/x.jpg", "b/x.jpg", "y.jpg"]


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


@pytest.mark.parametrize("bad", ["x" * 300, "loop/x"], ids=["long", "loop"])
def test_a_path_that_the_system_refuses_is_a_plain_failure(bad):
    photos("in/sub/a.jpg")
    Path("loop").symlink_to("loop")
    for arguments in ([bad, "-o", "out.jpg"], [bad, "-o", "out", "--compare"], ["in", "-o", bad, "--compare"]):
        run = rehue("enhance", *arguments, "--json")
        assert (run.status, run.statuses) == (1, ["error"])
        assert "1 photo: 1 failed." in run.err


def test_a_folder_of_results_can_be_an_input_on_purpose():
    photos("in/a.jpg")
    rehue("enhance", "in", "-o", "once")
    assert "Name a file" in rehue("enhance", "once").err
    assert rehue("enhance", "once/a.jpg", "--dry-run").status == 0
    assert rehue("enhance", "once", "-o", "twice").status == 0
    assert tree(Path("twice")) == ["a.jpg"]


def test_one_bad_photo_does_not_stop_the_rest():
    photos("in/b.jpg")
    put(Path("in/a.jpg"), DULL[: len(DULL) // 2])
    run = rehue("enhance", "in", "gone.jpg", "-o", "out", "--json")
    assert (run.status, run.statuses) == (1, ["error", "enhanced", "error"])
    assert {"input", "output", "reference", "message", "requests", "bytes_up", "bytes_down"} <= run.records[0].keys()
    assert tree(Path("out")) == ["in/b.jpg"]
    assert "Failed:\n  in/a.jpg: The file is cut short" in run.err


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


@pytest.mark.parametrize(
    "options",
    [
        ["--name", "../{name}"],
        ["--name", "/tmp/{name}"],
        ["--name", "{name.__class__}"],
        ["--name", "{reference}"],
        ["--name", "{"],
        ["--format", "pdf"],
        ["--strength", "nan"],
        ["--overwrite", "--skip-existing"],
        ["-o", "one.jpg"],
        ["--style", "a/b"],
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(options):
    photos("in/a.jpg")
    assert rehue("enhance", "in", *options).status == 2
    assert tree(Path()) == ["in/a.jpg"]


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


def test_a_full_disk_leaves_no_half_file_and_ends_the_run(monkeypatch):
    tried = []

    def fill_up(descriptor, _mode):
        tried.append(os.write(descriptor, DULL[:100]))
        os.close(descriptor)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    photos("a.jpg", "b.jpg")
    monkeypatch.setattr("rehue_shared.files.open", fill_up, raising=False)
    run = rehue("enhance", ".", "--jobs", 1, "--json")
    assert (run.status, run.statuses, tree(Path())) == (1, ["error", "error"], ["a.jpg", "b.jpg"])
    assert (len(tried), run.err.count("No space left")) == (1, 1)


# The process signals itself at its first line of report, so it cannot finish first. SIGTERM takes the same path as
# SIGINT, which a shell's background job ignores.
INTERRUPTED = """
import signal
from rehue.cli import console, main
console.say_json = lambda record: signal.raise_signal(signal.SIGTERM)
main()
"""


def test_ctrl_c_leaves_whole_files_and_the_run_resumes():
    photos(*(f"in/{number}.jpg" for number in range(20)))
    command = [sys.executable, "-c", INTERRUPTED, "enhance", "in", "-o", "out", "--json", "--jobs", "2"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (process.returncode, "--skip-existing" in process.stderr, "Traceback" in process.stderr) == (
        130,
        True,
        False,
    )
    written = tree(Path("out"))
    assert len({Path("out", name).read_bytes() for name in written}) == 1
    assert rehue("enhance", "in", "-o", "out", "--skip-existing", "--json").statuses.count("skipped") == len(written)
    assert len(written) < len(tree(Path("out"))) == 20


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


def test_every_file_made_from_a_photo_has_its_date_and_permissions():
    photos("in/a.jpg")
    Path("in/a.jpg").chmod(0o600)
    os.utime("in/a.jpg", (1e9, 1e9))
    rehue("enhance", "in/a.jpg", "-o", "out", "--save-recipe", "--compare")
    statuses = [path.stat() for path in Path("out").iterdir()]
    assert [(status.st_mode & 0o777, status.st_mtime) for status in statuses] == [(0o600, 1e9)] * 3


MOVIE = b"\0\0\0\x14ftypqt  \0\0\0\0qt  \0\0\0\x08moov"
TAKEOUT = b'{"description": "Coffee", "geoData": {"latitude": 48.125, "longitude": 2.0}}'


def test_sidecars_go_along_under_the_outputs_name():
    photos("in/a.jpg")
    put(Path("in/a.MOV"), MOVIE)
    put(Path("in/a.jpg.json"), TAKEOUT)
    command = ("enhance", *tree(Path()), "-o", "out", "--name", "b.png", "--save-recipe", "--skip-existing", "--json")
    assert rehue(*command).records[0]["sidecars"] == ["out/b.MOV", "out/b.png.supplemental-metadata.json"]
    assert (Path("out/b.MOV").read_bytes(), len(tree(Path("out")))) == (MOVIE, 4)
    assert b"48.125" in Path("out/b.png.supplemental-metadata.json").read_bytes()
    assert rehue(*command).statuses == ["skipped"]


def test_no_sidecar_carries_a_location_out_and_the_summary_names_what_stayed_behind():
    photos("in/a.jpg")
    put(Path("in/a.MOV"), b"a movie that cannot be cleaned, shot at +48.125+002.000/")
    put(Path("in/a.jpg.json"), TAKEOUT)
    rehue("enhance", "in", "-o", "out")
    command = ("enhance", "in", "-o", "out", "--metadata", "no-location")
    assert "out/a.MOV was made from" in rehue(*command, "--skip-existing").err
    run = rehue(*command, "--overwrite")
    assert tree(Path("out")) == ["a.jpg", "a.jpg.json"]
    assert b"Coffee" in Path("out/a.jpg.json").read_bytes()
    assert b"48.125" not in Path("out/a.jpg.json").read_bytes()
    assert "Live Photo movie (1 photo)" in run.err


def test_a_server_that_is_away_for_a_while_fails_no_photo(monkeypatch):
    send, calls = httpx.Client.send, count()

    def refuse_some(*arguments, **options):
        if 1 <= next(calls) <= 5:
            raise httpx.ConnectError("Connection refused")
        return send(*arguments, **options)

    photos("in/a.jpg", "in/b.jpg", "in/c.jpg")
    monkeypatch.setattr(httpx.Client, "send", refuse_some)
    with running_server(Path("data")) as url:
        assert rehue("enhance", "in", "--server", url, "--jobs", 1, "--json").statuses == ["enhanced"] * 3


def test_a_photo_with_a_sidecar_is_let_go_without_a_garbage_collection():
    photos("in/a.png", "in/b.jpg")  # a lone photo is preloaded, and held until the command ends
    put(Path("in/a.xmp"), b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>")
    gc.collect()
    gc.disable()
    try:
        assert rehue("enhance", "in", "-o", "out", "--json").statuses == ["enhanced"] * 2
        assert not any(type(kept) is Source and kept.data == DULL_PNG for kept in gc.get_objects())
    finally:
        gc.enable()
    assert tree(Path("out")) == ["a.png", "a.xmp", "b.jpg"]
