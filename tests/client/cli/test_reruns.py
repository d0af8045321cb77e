"""What `--overwrite` and `--skip-existing` do with the files that are there already."""

from pathlib import Path

import pytest

from rehue import Result
from support.commands import put, rehue, tree
from support.location import has_location, located
from support.pictures import dull, picture, saved, shot

PIXELS = dull("cat", stops=-2.5)[::3, ::3]
DULL, OTHER = saved(PIXELS), saved(dull("coffee", stops=-2.5)[::4, ::4])


@pytest.mark.parametrize(
    ("photo", "original", "arguments"),
    [
        ("ph/IMG_1.jpg", "ph/best/IMG_1.jpg", ["ph", "-o", "ph/best"]),
        ("ph/IMG_1.jpg", "ph/best/IMG_1.jpg", ["ph/IMG_1.jpg", "-o", "ph/best"]),
        ("i/a.png", "i/a.jpg", ["i/a.png", "-o", "i", "--format", "jpg"]),
        ("i/a.jpg", "i/b.jpg", ["i/a.jpg", "--name", "b"]),
        ("i/a.jpg", "i/b.v2.jpg", ["i/a.jpg", "--name", "b", "--variants", 2]),
        ("i/a.jpg", "i/b.jpg.json", ["i/a.jpg", "--name", "b", "--save-recipe"]),
    ],
)
def test_an_original_among_the_inputs_is_never_replaced(photo, original, arguments):
    put(Path(photo), DULL)
    put(Path(original), OTHER)
    run = rehue("enhance", *arguments, "--overwrite")
    assert (run.status, Path(original).read_bytes(), tree(Path())) == (1, OTHER, sorted([photo, original]))
    assert "not written by rehue" in run.err


def test_an_original_that_cannot_be_read_is_not_replaced_either():
    put(Path("ph/a.jpg"), DULL)
    damaged = put(Path("ph/best/a.jpg"), bytes(512) + OTHER[512:])
    assert (rehue("enhance", "ph", "-o", "ph/best", "--overwrite").status, damaged.read_bytes()[512:]) == (
        1,
        OTHER[512:],
    )


def test_the_folder_that_a_linked_photo_lies_in_is_among_the_inputs():
    photo, original = put(Path("archive/a.jpg"), DULL), put(Path("archive/b.jpg"), OTHER)
    Path("album").mkdir()
    Path("album/b.jpg").symlink_to(photo.absolute())
    assert (rehue("enhance", "album", "-o", "archive", "--overwrite").status, original.read_bytes()) == (1, OTHER)


def test_a_sidecar_that_must_no_longer_go_along_is_removed_without_a_record(forget):
    put(Path("in/a.jpg"), DULL)
    put(Path("in/a.jpg.json"), b'{"geoData": {"latitude": 48.8583}}')
    rehue("enhance", "in", "-o", "out")
    assert tree(Path("out")) == ["a.jpg", "a.jpg.json"]
    forget()
    rehue("enhance", "in", "-o", "out", "--metadata", "none", "--overwrite")
    assert tree(Path("out")) == ["a.jpg"]


@pytest.mark.parametrize(
    ("options", "cached"), [([], False), (["--strength", 0], False), (["--metadata", "none"], True)]
)
def test_an_earlier_output_among_the_inputs_is_replaced(options, cached, forget):
    put(Path("ph/a.jpg"), DULL)
    rehue("enhance", "ph", "-o", "ph/best", *options)
    before = Path("ph/best/a.jpg").read_bytes()
    if not cached:
        forget()
    assert rehue("enhance", "ph", "-o", "ph/best", "--strength", 0.5, "--overwrite").status == 0
    assert Path("ph/best/a.jpg").read_bytes() != before


def test_a_picture_elsewhere_is_replaced_when_asked():
    put(Path("in/a.jpg"), DULL)
    put(Path("out/a.jpg"), OTHER)
    assert rehue("enhance", "in", "-o", "out", "--overwrite").status == 0


@pytest.mark.parametrize("change", ["photo", "cut", "--strength=0.5", "--max-size=50", "--metadata=no-location"])
def test_only_what_this_run_would_write_is_skipped(change):
    photo, output = put(Path("in/a.jpg"), located(PIXELS)), Path("out/a.jpg")
    rehue("enhance", "in", "-o", "out")
    assert has_location(output.read_bytes())
    if change == "photo":
        put(photo, OTHER)
    elif change == "cut":
        put(output, output.read_bytes()[:-100])
    before = output.read_bytes()
    run = rehue("enhance", "in", "-o", "out", "--skip-existing", "--json", *([change] if "=" in change else []))
    assert (run.status, run.statuses, output.read_bytes()) == (1, ["error"], before)
    assert "--overwrite" in run.records[0]["message"]


def test_a_resumed_run_fills_an_empty_output():
    put(Path("in/a.jpg"), DULL)
    output = put(Path("out/a.jpg"), b"")
    assert rehue("enhance", "in", "-o", "out", "--skip-existing", "--json").statuses == ["enhanced"]
    assert output.read_bytes().startswith(b"\xff\xd8")


def test_a_resumed_run_encodes_nothing_that_it_has_a_record_of_and_compares_the_rest(monkeypatch, forget):
    put(Path("in/a.jpg"), DULL)
    command = ("enhance", "in", "-o", "out", "--metadata", "none", "--skip-existing", "--json")
    rehue(*command)
    with monkeypatch.context() as patch:
        patch.delattr(Result, "encode")
        assert rehue(*command).statuses == ["skipped"]
    forget()
    assert rehue(*command).statuses == ["skipped"]
    monkeypatch.setenv("REHUE_CACHE", "in/a.jpg")
    assert rehue(*command).statuses == ["skipped"]


def test_overwriting_removes_the_files_of_the_old_picture_and_no_others(forget):
    put(Path("in/a.jpg"), DULL)
    rehue("enhance", "in/a.jpg", "-o", "out", "--variants", 2, "--save-recipe", "--save-lut", "--compare")
    assert len(tree(Path("out"))) == 7
    put(Path("out/a.v3.jpg"), OTHER)
    put(Path("out/a.v3.jpg.json"), b"{}")
    forget()
    run = rehue("enhance", "in/a.jpg", "-o", "out", "--strength", 0.5, "--overwrite")
    assert tree(Path("out")) == ["a.jpg", "a.v3.jpg", "a.v3.jpg.json"]
    assert "Removed from an earlier run: a.jpg.json" in run.out


def test_overwriting_leaves_a_variant_that_its_owner_has_retouched():
    put(Path("in/a.jpg"), DULL)
    rehue("enhance", "in/a.jpg", "-o", "out", "--variants", 3)
    retouched = Path("out/a.v3.jpg").read_bytes()
    Path("out/a.v2.jpg").write_bytes(retouched)
    rehue("enhance", "in/a.jpg", "-o", "out", "--overwrite")
    assert tree(Path("out")) == ["a.jpg", "a.v2.jpg"]
    assert Path("out/a.v2.jpg").read_bytes() == retouched


def test_a_photo_that_is_named_like_a_variant_keeps_its_output():
    put(Path("in/a.jpg"), DULL)
    put(Path("in/a.v2.jpg"), OTHER)
    rehue("enhance", "in", "-o", "out")
    rehue("enhance", "in/a.jpg", "-o", "out", "--overwrite")
    assert tree(Path("out")) == ["a.jpg", "a.v2.jpg"]


def test_the_recipe_that_is_applied_stays():
    put(Path("a.jpg"), DULL)
    rehue("enhance", "a.jpg", "--save-recipe")
    assert rehue("apply", "a.rehue.jpg.json", "a.jpg", "--overwrite").status == 0
    assert Path("a.rehue.jpg.json").exists()


@pytest.mark.parametrize("naming", [[], ["--name", "{reference}"], ["--each"]])
def test_a_photo_that_no_longer_matches_loses_its_old_picture(naming):
    put(Path("in/a.jpg"), saved(shot("cat")))
    right, wrong = (put(Path(f"{name}.jpg"), saved(picture(name))) for name in ("cat", "coffee"))
    command = ("restore", "in", "-o", "out", "--save-recipe", *naming, "--reference")
    rehue(*command, right)
    assert "Left from an earlier run" in rehue(*command, wrong, "--skip-existing").out
    assert len(tree(Path("out"))) == 2
    assert (rehue(*command, wrong, "--overwrite").status, tree(Path("out"))) == (3, [])


def test_the_outputs_of_an_earlier_photo_of_the_same_name_stay():
    command = ("restore", "in", "-o", "out", "--name", "{reference}", "--overwrite", "--reference")
    for name in ("cat", "coffee"):
        put(Path("in/IMG_1.jpg"), saved(shot(name)))
        rehue(*command, put(Path(f"{name}.jpg"), saved(picture(name))))
    assert tree(Path("out")) == ["cat.jpg", "coffee.jpg"]
