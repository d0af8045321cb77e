"""What goes along with a photo to `-o`, and what stays behind."""

import gc
from pathlib import Path

from rehue_shared.images import Source
from support.commands import put, rehue, tree
from support.folders import DULL_PNG, photos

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
