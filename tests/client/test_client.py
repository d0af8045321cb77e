import io

import numpy as np
import pytest
from PIL import Image

import rehue
from rehue.errors import ImageError, OutputError, UsageError
from support.pictures import dull, picture, saved, shot


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with rehue.Client(data=tmp_path_factory.mktemp("data")) as client:
        client.references.add("astronaut.png", saved(picture("astronaut"), "PNG"))
        yield client


def test_paths_bytes_arrays_and_pillow_images_give_one_result(client, tmp_path):
    pixels = shot("astronaut", size=(480, 360))
    path = tmp_path / "a.png"
    path.write_bytes(saved(pixels, "PNG"))
    first, *others = map(client.restore, (path, str(path), path.read_bytes(), pixels, Image.fromarray(pixels)))
    assert (first.reference, first.traffic.photo_bytes) == ("astronaut.png", path.stat().st_size)
    assert np.abs(first.image.astype(int) - pixels).mean() > 5
    assert all(np.array_equal(first.image, other.image) for other in others)


def test_a_reference_may_be_an_array(client):
    assert client.restore(shot("coffee"), reference=picture("coffee")).status == "restored"
    assert [reference.name for reference in client.references] == ["astronaut.png"]


def test_pixels_are_stored_as_a_png(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with rehue.Client(data="~/library") as client:
        images = picture("cat"), Image.fromarray(picture("cat"))
        assert [client.references.add("cat", image).status for image in images] == ["added", "unchanged"]
        with Image.open(io.BytesIO(client.references.image("cat"))) as stored:
            assert np.array_equal(stored, picture("cat"))
    assert (tmp_path / "library").is_dir()


def test_a_file_that_cannot_be_opened_is_named(client, tmp_path):
    with pytest.raises(ImageError, match=r"gone\.jpg: .*No such file"):
        client.enhance(tmp_path / "gone.jpg")


def test_no_match_has_no_picture(client):
    result = client.restore(shot("tissue"))
    assert (result.status, result.recipe, result.reference) == ("no_match", None, None)
    with pytest.raises(OutputError, match="no reference matched"):
        result.encode()


def test_strength_blends(client):
    photo = dull("coffee", stops=-2)
    result = client.enhance(photo)
    assert np.array_equal(result.with_strength(0).image, photo)
    assert np.abs(result.with_strength(0.5).image - (photo / 2 + result.image / 2)).max() <= 1
    assert np.array_equal(client.enhance(photo, strength=0).with_strength(1).image, result.image)


def test_save_overwrites_only_when_asked_and_never_the_photo(client, tmp_path):
    path = tmp_path / "a.jpg"
    path.write_bytes(saved(dull("cat")))
    result = client.enhance(path)
    result.save(tmp_path / "b.png")
    with pytest.raises(OutputError, match="exists"):
        result.save(tmp_path / "b.png")
    with pytest.raises(OutputError, match="the photo itself"):
        result.save(path, overwrite=True)


@pytest.mark.parametrize("options", [{"method": "best"}, {"strength": 2.5}, {"variants": 0}])
def test_a_wrong_option_is_a_usage_error(client, options):
    with pytest.raises(UsageError):
        client.enhance(dull("cat"), **options)
