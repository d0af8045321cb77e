import hashlib
import json
import socket
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from support.commands import put, rehue, tree
from support.location import has_location, located
from support.pictures import picture, saved, shot

pytestmark = pytest.mark.usefixtures("library")


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(int)


def test_a_seller_finishes_in_one_command():
    for number, name in enumerate(["astronaut", "tissue", "coffee", "astronaut"]):
        put(Path(f"in/{number}.png"), saved(shot(name, seed=number), "PNG"))
    options = ["--name", "{reference}-{n}", "--format", "jpg", "--max-size", 400, "--unmatched", "copy"]
    run = rehue("restore", "in", "-o", "out", *options)
    assert run.status == 0
    assert tree(Path("out")) == ["1-1.jpg", "prints-astronaut-1.jpg", "prints-astronaut-2.jpg", "prints-coffee-1.jpg"]
    assert pixels("out/1-1.jpg").shape == (300, 400, 3)
    assert "Unmatched:\n  in/1.png\n\n" in run.err
    resumed = rehue("restore", "in", "-o", "out", *options, "--skip-existing")
    assert "4 photos: 4 skipped.\nUnmatched:\n  in/1.png\n\n" in resumed.err


def test_two_photos_of_one_reference_cannot_share_its_name():
    for seed in (0, 1):
        put(Path(f"in/{seed}.jpg"), saved(shot("astronaut", seed=seed)))
    assert rehue("restore", "in", "-o", "out", "--name", "{reference}", "--json").statuses == ["error", "error"]
    assert not Path("out").exists()


def test_no_match_exits_3_with_a_reason_and_no_output():
    put(Path("a.jpg"), saved(shot("tissue")))
    run = rehue("restore", "a.jpg", "--json")
    assert (run.status, run.statuses, tree(Path())) == (3, ["no_match"], ["a.jpg"])
    assert run.records[0]["message"]


@pytest.mark.parametrize(("name", "unmatched"), [("astronaut", "skip"), ("tissue", "copy"), ("tissue", "enhance")])
def test_whatever_restore_writes_has_no_location_by_default(name, unmatched):
    put(Path("a.jpg"), located(shot(name)))
    rehue("restore", "a.jpg", "--unmatched", unmatched, "-o", "default.jpg")
    rehue("restore", "a.jpg", "--unmatched", unmatched, "-o", "all.jpg", "--metadata", "all")
    assert (has_location(Path("default.jpg").read_bytes()), has_location(Path("all.jpg").read_bytes())) == (False, True)
    with Image.open("default.jpg") as image:
        assert image.getexif()[ExifTags.Base.Make] == "Test"


def test_a_one_off_reference_stores_nothing_and_is_named_in_the_output(monkeypatch):
    monkeypatch.setenv("REHUE_DATA", "data")
    reference = put(Path("clean.jpg"), saved(picture("cat")))
    put(Path("a.jpg"), saved(shot("cat")))
    record = rehue("restore", "a.jpg", "--reference", reference, "--compare", "--json").records[0]
    assert (record["reference"], len(record["objects"][0]["outline"])) == ("clean.jpg", 4)
    assert tree(Path()) == ["a.jpg", "a.rehue.jpg", "a.rehue.jpg.compare.jpg", "clean.jpg"]
    assert hashlib.sha256(reference.read_bytes()).hexdigest().encode() in Path("a.rehue.jpg").read_bytes()
    assert rehue("restore", "a.jpg", "--reference", reference, "-o", reference, "--overwrite").status == 1


@pytest.mark.parametrize("options", [[], ["--model", "piecewise"], ["--rectify", "--strength", "0.6"]])
def test_apply_reproduces_the_result_offline_and_keeps_the_location(options, monkeypatch):
    put(Path("a.jpg"), located(shot("astronaut")))
    rehue("restore", "a.jpg", "--save-recipe", "--save-lut", *options)
    assert json.loads(Path("a.rehue.jpg.json").read_text())["references"][0]["name"] == "prints/astronaut.jpg"
    assert "LUT_3D_SIZE" in Path("a.rehue.jpg.cube").read_text()
    monkeypatch.setenv("REHUE_DATA", "nowhere")
    assert rehue("apply", "a.rehue.jpg.json", "a.jpg", "-o", "again.jpg", "--json").records[0]["requests"] == 0
    assert np.array_equal(pixels("again.jpg"), pixels("a.rehue.jpg"))
    assert has_location(Path("again.jpg").read_bytes())
    assert not Path("nowhere").exists()


def test_an_empty_library_is_said_once():
    for name in "ab":
        put(Path(f"in/{name}.jpg"), saved(shot("cat")))
    run = rehue("restore", "in", "--data", "empty")
    assert (run.status, run.err.count("refs add")) == (1, 1)


def test_an_unreachable_server_is_named(monkeypatch):
    monkeypatch.setattr("rehue.transport.session.FIRST_OUTAGE_SECONDS", 0)
    put(Path("a.jpg"), saved(shot("cat")))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        run = rehue("restore", "a.jpg", "--server", f"http://{address}", "--json")
    assert (run.status, run.statuses) == (1, ["error"])
    assert address in run.records[0]["message"]


@pytest.mark.parametrize(("options", "words"), [([], "REHUE_SERVER"), (["--reference", "a.jpg"], "Error: A one-off")])
def test_the_thin_install_says_what_is_missing(monkeypatch, options, words):
    put(Path("a.jpg"), saved(shot("cat")))
    monkeypatch.setattr("rehue_shared.errors.find_spec", lambda _module: None)
    run = rehue("restore", "a.jpg", *options)
    assert (run.status, words in run.err, "'server' extra" in run.err) == (2, True, True)


def test_the_summary_shows_the_meter():
    put(Path("a.jpg"), saved(shot("astronaut")))
    summary = rehue("restore", "a.jpg", "--link", "3g").err
    assert all(word in summary for word in ("descriptors", "positions", "swatch", "Uploading instead", "On 3g"))
