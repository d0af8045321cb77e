import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from rehue.references import References
from rehue_shared.errors import StorageError
from support.commands import put, rehue, tree
from support.pictures import dull, picture, saved

pytestmark = pytest.mark.usefixtures("own_library")


def names():
    return [record["name"] for record in rehue("refs", "list", "--json").records]


def test_references_come_back_as_they_went_in():
    files = {"cat é.jpg": saved(picture("cat")), "more/coffee.png": saved(picture("coffee"), "PNG")}
    for name, data in files.items():
        put(Path("clean", name), data)
    assert rehue("refs", "add", "clean", "--json").statuses == ["added", "added"]
    assert rehue("refs", "add", "clean", "--json").statuses == ["unchanged", "unchanged"]
    assert names() == list(files)
    assert rehue("refs", "export", "back").status == 0
    assert {name: Path("back", name).read_bytes() for name in tree(Path("back"))} == files
    put(Path("back/cat é.jpg"), b"mine")
    assert rehue("refs", "export", "back", "--json").statuses == ["error", "unchanged"]
    assert rehue("refs", "remove", "unknown", "cat é.jpg", "--json").statuses == ["error", "removed"]
    assert names() == ["more/coffee.png"]


def test_a_taken_name_needs_replace():
    for folder, name in (("old", "cat"), ("new", "coffee")):
        put(Path(folder, "a.jpg"), saved(picture(name)))
    assert rehue("refs", "add", "old/a.jpg", "new/a.jpg", "--replace", "--json").statuses == ["added", "error"]
    assert rehue("refs", "add", "new").status == 1
    assert rehue("refs", "add", "new", "--replace", "--json").statuses == ["replaced"]


def test_a_plain_image_is_refused_with_the_reason():
    put(Path("plain.jpg"), saved(np.full((300, 300, 3), 128, np.uint8)))
    run = rehue("refs", "add", "plain.jpg")
    assert (run.status, names()) == (1, [])
    assert "features" in run.err


def test_a_style_is_trained_used_and_removed():
    for index in range(20):
        crop = picture(("cat", "coffee", "astronaut", "motorcycle")[index % 4])[index * 4 :, index * 8 :]
        put(Path(f"favorites/{index}.jpg"), saved(crop[::2, ::2]))
    put(Path("a.jpg"), saved(dull("cat")))
    assert rehue("style", "train", "mine", "favorites/0.jpg").status == 1
    assert rehue("style", "train", "mine", "favorites", "--low", "a.jpg", "--json").records[0]["photos"] == 20
    assert rehue("style", "list", "--json").records == [{"name": "mine", "photos": 20}]
    assert rehue("enhance", "a.jpg", "--style", "mine").status == 0
    assert rehue("style", "remove", "mine").status == 0
    assert "mine" in rehue("enhance", "a.jpg", "--style", "mine", "--overwrite").err


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "rehue", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rsplit("|", 1)[-1].strip() for line in run.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "cv2", "pyvips", "PIL", "faiss", "sklearn"}


@pytest.mark.parametrize("first", [["covers"], ["covers", "poster.jpg"], ["covers/more"], ["."]])
def test_a_folder_that_is_added_again_from_another_path_is_stored_once(first):
    for name, file in {"cat": "covers/more/a.jpg", "coffee": "covers/more/b.jpg", "astronaut": "poster.jpg"}.items():
        put(Path(file), saved(picture(name)[:250, :300]))
    rehue("refs", "add", *first)
    for paths in (["covers"], ["covers", "poster.jpg"]):
        assert rehue("refs", "add", *paths).status == 0
    assert len(names()) == 3
    put(Path("covers/more/b.jpg"), saved(picture("motorcycle")[:250, :300]))
    assert rehue("refs", "add", "covers", "poster.jpg", "--replace", "--json").statuses[1] == "replaced"


@pytest.mark.parametrize("again", ["covers/more/a.jpg", "covers/more", "."])
def test_an_edited_scan_keeps_its_name_whichever_path_leads_to_it(again):
    scan = put(Path("covers/more/a.jpg"), saved(picture("cat")[:250, :300]))
    rehue("refs", "add", "covers")
    put(scan, saved(picture("cat")[5:250, 5:300]))
    assert "another image named 'more/a.jpg'" in rehue("refs", "add", again).err
    assert rehue("refs", "add", again, "--replace", "--json").statuses == ["replaced"]
    assert names() == ["more/a.jpg"]


def test_another_folders_file_of_the_same_name_replaces_nothing():
    for folder, name in (("old", "cat"), ("sets/new", "coffee")):
        put(Path(folder, "a.jpg"), saved(picture(name)[:250, :300]))
    rehue("refs", "add", "old")
    assert rehue("refs", "add", "sets/new").status == 1
    assert rehue("refs", "add", "sets", "--replace", "--json").statuses == ["added"]


def test_a_file_past_the_limit_is_refused_unread(monkeypatch):
    for folder, size in (("a", 2**30), ("b", 2**31)):
        os.truncate(put(Path(folder, "big.jpg"), b""), size)
    monkeypatch.delattr(Path, "read_bytes")
    run = rehue("refs", "add", "a/big.jpg", "b/big.jpg", "--json")
    assert ("MiB at most" in run.records[0]["message"], "same name" in run.records[1]["message"]) == (True, True)


@pytest.mark.parametrize("damage", [lambda image: image[:-1] + b"\0", StorageError("The file is damaged.")])
def test_a_damaged_image_is_not_exported_and_the_rest_is(monkeypatch, damage):
    files = {f"{name}.jpg": saved(picture(name)[:250, :300]) for name in ("cat", "coffee")}
    for name, data in files.items():
        put(Path("clean", name), data)
    rehue("refs", "add", "clean")
    Path("clean/coffee.jpg").unlink()
    damaged = mock.Mock(side_effect=damage)
    monkeypatch.setattr(References, "image", lambda _, name: damaged(files[name]) if name == "cat.jpg" else files[name])
    run = rehue("refs", "export", "clean", "--overwrite", "--json")
    assert (run.status, run.statuses) == (1, ["error", "exported"])
    assert {name: Path("clean", name).read_bytes() for name in files} == files


@pytest.mark.parametrize("command", [["refs", "list"], ["refs", "export", "back"], ["refs", "remove", "a"]])
def test_a_mistyped_data_folder_is_named_and_not_made(command):
    run = rehue(*command, "--data", "typo")
    assert (run.status, "no library in typo" in run.err, list(Path().iterdir())) == (1, True, [])
