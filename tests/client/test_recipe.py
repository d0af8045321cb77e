import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rehue
from rehue.errors import RecipeError
from support.pictures import picture, shot

# Written by format version 1. Every later release must read them, and render the same.
STORED = sorted((Path(__file__).parent / "recipes").glob("*.json"))


@pytest.fixture(scope="module")
def restored():
    return rehue.Client().restore(shot("astronaut"), reference=picture("astronaut"))


def test_a_recipe_survives_its_json(restored):
    assert rehue.Recipe.from_json(restored.recipe.to_json()) == restored.recipe


@pytest.mark.parametrize("size", [(240, 180), (1600, 1200)])
def test_it_gives_the_same_picture_at_any_resolution(restored, size):
    def resized(pixels):
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)

    again = rehue.apply(restored.recipe, resized(shot("astronaut")))
    assert again.recipe == restored.recipe
    assert np.abs(again.image.astype(int) - resized(restored.image)).mean() < 1.5


def test_another_photo_gets_the_global_part_only(restored):
    other = rehue.apply(restored.recipe, np.full((600, 800, 3), 90, np.uint8))
    assert "global part" in other.message
    assert len(np.unique(other.image.reshape(-1, 3), axis=0)) == 1
    assert other.image[0, 0].tolist() != [90, 90, 90]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_recipe_saved_by_a_windows_editor_is_read(restored, tmp_path, encoding):
    path = tmp_path / "recipe.json"
    path.write_text(restored.recipe.to_json(), encoding=encoding, newline="\r\n")
    assert rehue.Recipe.load(path) == restored.recipe


def test_a_slip_in_editing_is_named(restored):
    with pytest.raises(RecipeError, match=r"has a mistake \(strength: "):
        rehue.Recipe.from_json(restored.recipe.to_json().replace('"strength": 1.0', '"strength": 80'))


def test_a_newer_version_is_refused_by_name():
    with pytest.raises(RecipeError, match="version 3"):
        rehue.Recipe.from_json('{"format": "rehue-recipe", "version": 3, "new": true}')


@pytest.mark.parametrize("text", ["", "{}", "[" * 100_000, b"\xff\xd8\xff"], ids=["empty", "bare", "deep", "jpeg"])
def test_a_foreign_file_is_refused(text):
    with pytest.raises(RecipeError, match="not a rehue recipe"):
        rehue.Recipe.from_json(text)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_recipes_render_as_they_did(path):
    expected = json.loads((path.parent / "expected.txt").read_text())[path.stem]
    image = rehue.apply(path, shot("astronaut", size=(320, 240))).image
    assert np.abs(cv2.resize(image, (4, 3), interpolation=cv2.INTER_AREA) - np.array(expected)).max() <= 1


ODD_VALUES = st.sampled_from([None, [], {}, "", 0, 1, -1, 1e-300, 1e308, -1e308, [0.0], [[0.0]], "a\0<b>"])


@settings(max_examples=300)
@given(st.sampled_from(STORED), st.data())
def test_a_damaged_recipe_is_refused_or_renders(path, data):
    node = recipe = json.loads(path.read_text())
    recipe.pop("photo", None)  # so that the fields and the frame are rendered, too
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key]) or data.draw(st.integers(0, 5)) == 0:
            break
        node = node[key]
    node[key] = data.draw(ODD_VALUES | st.floats(-10, 10))
    try:
        read = rehue.Recipe.from_json(json.dumps(recipe))
    except RecipeError:
        return
    assert 0 < rehue.apply(read, shot("astronaut", size=(32, 24))).image.size < 10**6
