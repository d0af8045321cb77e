from pathlib import Path
from types import SimpleNamespace

import pytest

import rehue
from rehue.references import References
from rehue_shared.errors import ImageError, MessageError
from rehue_shared.wire.documents import ReferencePage
from support.commands import put
from support.pictures import picture, saved


def test_files_are_added_with_their_catalog_and_it_can_be_applied_again(tmp_path):
    put(tmp_path / "cards/cat.jpg", saved(picture("cat")))
    bad = put(tmp_path / "cards/bad.jpg", b"no picture")
    with rehue.Client(data=tmp_path / "data") as client:
        added = client.references.add_files(tmp_path / "cards", catalog=b"file;SKU\ncat;007\ndog;008")
        assert [(one.name, one.fields) for one in added.references] == [("cat.jpg", {"SKU": "007"})]
        assert isinstance(added.failed[bad], ImageError)
        assert [row.file for row in added.catalog.rows_without_image] == ["dog"]
        assert client.references.apply_catalog(b"name,SKU\ncat.jpg,009").updated == 1
        assert client.references.add("cat.jpg", tmp_path / "cards/cat.jpg").fields == {"SKU": "009"}
        client.references.add("cat.jpg", tmp_path / "cards/cat.jpg", fields={"set": "A"})
        assert [reference.fields for reference in client.references] == [{"set": "A"}]


@pytest.mark.parametrize("following", [{"": "a", "a": "a"}, {"": "a", "a": "b", "b": "a"}, {"": ""}])
def test_a_listing_that_repeats_ends(following):
    def list_references(after, **_):
        return ReferencePage(references=[], next=following[after], total=0)

    with pytest.raises(MessageError, match="repeats"):
        list(References(SimpleNamespace(list_references=list_references)))


def test_a_device_is_not_read():
    with pytest.raises(ImageError, match="device"):
        References(SimpleNamespace(add_reference=None)).add("a.jpg", Path("/dev/zero"))
