import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.commands import put, rehue, tree
from support.pictures import dull, picture, saved


@pytest.fixture(autouse=True)
def _own_library(tmp_path, monkeypatch):
    monkeypatch.setenv("REHUE_DATA", str(tmp_path / "data"))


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
