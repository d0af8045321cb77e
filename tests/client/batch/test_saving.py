from dataclasses import replace

import pytest

import rehue
from rehue.batch.saving import save_all
from rehue_shared.errors import OutputError
from support.commands import put, tree
from support.pictures import picture, saved, shot


@pytest.fixture(scope="module")
def result():
    with rehue.Client.for_reference(picture("cat"), name="cat.png") as client:
        client.references.set_fields({"cat.png": {"SKU": "007"}})
        result = client.restore(saved(shot("cat")), each=True)
        assert result.objects[0].fields
    return result


def test_crops_are_named_by_their_fields_and_reported(result, tmp_path):
    missed = replace(result, status="no_match", recipe=None, objects=(), crops=())
    paths = save_all([result, missed, result], tmp_path, name="{sku}-{n}", report=tmp_path / "report.csv")
    assert [path.name for path in paths] == ["007-1.jpg", "007-2.jpg"]
    assert (tmp_path / "report.csv").read_bytes().count(b'\n"photo-') == 3
    save_all(result, tmp_path, name="{sku}-{n}", overwrite=True)
    assert tree(tmp_path) == ["007-1.jpg", "007-2.jpg", "report.csv"]


def test_nothing_is_written_if_a_name_clashes_or_is_an_originals(result, tmp_path):
    with pytest.raises(OutputError, match="Number them"):
        save_all([result, result], tmp_path, name="{sku}")
    photo, _ = (put(tmp_path / name, result.source.data + name.encode()) for name in ("a.jpg", "007.jpg"))
    with pytest.raises(OutputError, match="not written by rehue"):
        save_all(replace(result, path=photo), tmp_path, name="{sku}", overwrite=True)
    assert tree(tmp_path) == ["007.jpg", "a.jpg"]
