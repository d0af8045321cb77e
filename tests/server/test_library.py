import io
import unicodedata

import numpy as np
import pytest
from PIL import Image

from rehue_server import library as library_module
from rehue_server.library import THUMBNAIL_SIDE, Library
from rehue_server.store import memory_store
from rehue_server.upkeep.check import check
from rehue_shared import errors
from rehue_shared.fields import MAX_FIELDS_NAMES
from rehue_shared.limits import MAX_PAGE, MAX_REFERENCE_BYTES
from support.pictures import picture, saved
from support.stores import fill, made_up, names, run_sql, tile


@pytest.fixture
def store():
    with memory_store() as store:
        yield store


@pytest.fixture
def library(store):
    return Library(store)


def test_a_file_comes_back_as_it_was_added(library):
    image = saved(picture("coffee"))
    added = library.add("menu/coffee.jpg", image)
    assert (added.status, added.width, added.height, added.size) == ("added", 600, 400, len(image))
    assert library.image("menu/coffee.jpg") == image
    assert library.page().references[0].model_dump() == added.model_dump(exclude={"status"})
    with Image.open(io.BytesIO(library.thumbnail("menu/coffee.jpg"))) as thumbnail:
        assert (thumbnail.format, thumbnail.width) == ("JPEG", THUMBNAIL_SIDE)


def test_a_known_name_is_settled_before_any_decoding(library, monkeypatch):
    library.add("a.jpg", tile(0))
    monkeypatch.delattr(library_module, "open_image")
    assert library.add("a.jpg", tile(0), replace=True).status == "unchanged"
    with pytest.raises(errors.NameTakenError, match=r"a\.jpg"):
        library.add("a.jpg", tile(1))


def test_replacing_and_removing(library):
    library.add("a.jpg", tile(0))
    assert library.add("a.jpg", tile(1), replace=True).status == "replaced"
    assert library.image("a.jpg") == tile(1)
    library.remove("a.jpg")
    for action in (library.remove, library.image, library.thumbnail):
        with pytest.raises(errors.NotFoundError):
            action("a.jpg")


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: b"not a picture", errors.ImageError),
        (lambda: tile(1)[:3000], errors.ImageError),
        (lambda: saved(np.full((300, 300, 3), 128, np.uint8)), errors.TooFewFeaturesError),
        (lambda: bytes(MAX_REFERENCE_BYTES + 1), errors.TooLargeError),
        (lambda: saved(np.zeros((8001, 8000), bool), "PNG"), errors.TooLargeError),
    ],
)
def test_a_refused_replacement_leaves_the_old_image(library, make, error):
    library.add("a.jpg", tile(0))
    with pytest.raises(error):
        library.add("a.jpg", make(), replace=True)
    assert library.image("a.jpg") == tile(0)


def test_names_that_look_equal_are_equal(library):
    decomposed = unicodedata.normalize("NFD", "café.jpg")
    assert library.add(decomposed, tile(0)).name == "café.jpg"
    assert library.image(decomposed) == library.image("café.jpg")
    assert len(library.page(search=decomposed.upper()).references) == 1


def test_pages_lead_to_each_other(store, library):
    fill(store, 4)
    first = library.page(limit=2)
    last = library.page(after=first.next, limit=2)
    assert [info.name for info in first.references + last.references] == ["n0000", "n0001", "n0002", "n0003"]
    assert (last.next, last.total) == (None, 4)


@pytest.mark.parametrize(
    "options", [{"limit": 0}, {"limit": MAX_PAGE + 1}, {"search": "\udc80"}, {"after": "a" * 401}, {"order": "size"}]
)
def test_a_page_that_makes_no_sense_is_refused(library, options):
    with pytest.raises(errors.UsageError):
        library.page(**options)


def test_a_search_takes_what_was_pasted(library):
    library.add("L’Été 2.jpg", tile(0))
    assert [len(library.page(search=text).references) for text in ("\tl'ete\t2\r\n", "\t", "\0z")] == [1, 1, 0]


def test_fields_are_set_in_batches_and_stay_through_a_replacement(store, library, monkeypatch):
    monkeypatch.setattr(library_module, "_FIELDS_BATCH", 2)
    fill(store, 3)
    library.add("café.jpg", tile(0))
    rows = {"n0000": {"sku": "0"}, "none": {"sku": "1"}, "n0001": {}, "cafe\u0301.jpg": {"sku": "007"}}
    assert dict(library.set_fields(rows)) == {"updated": 2, "unchanged": 1, "missing": ["none"]}
    assert library.add("café.jpg", tile(1), replace=True).fields == {"sku": "007"}
    assert library.fields(list(rows)) == {"n0000": {"sku": "0"}, "café.jpg": {"sku": "007"}}
    assert len(set(library.page().references)) == 4
    with pytest.raises(errors.TooLargeError):
        library.fields(["a"] * (MAX_FIELDS_NAMES + 1))


@pytest.mark.parametrize(("first", "second"), [("a/b", "a/b/c/d.jpg"), ("a/b/c/d.jpg", "a/b")])
def test_a_name_is_never_also_a_folder(store, library, monkeypatch, first, second):
    library.add(first, tile(0))
    library.add("a/b.jpg", tile(0))
    with pytest.raises(errors.NameTakenError, match="both a file and a folder"):
        library.add(second, tile(1))

    library.remove(first)
    put = store.put
    monkeypatch.setattr(store, "put", lambda *args, **options: put([made_up(store, first)]) and put(*args, **options))
    with pytest.raises(errors.NameTakenError, match="both a file and a folder"):
        library.add(second, tile(1))
    assert set(names(store)) == {first, "a/b.jpg"}


@pytest.mark.parametrize("sql", ["UPDATE images SET file = x'00'", "DELETE FROM images", "DELETE FROM entries"])
def test_a_damaged_file_is_never_given_out_and_adding_it_again_mends_it(folder, sql):
    library = Library(store := folder.open())
    library.add("a.jpg", tile(0))
    library.set_fields({"a.jpg": {"sku": "1"}})
    run_sql(folder.folder, sql)
    if "images" in sql:
        with pytest.raises(errors.StorageError, match=r"'a\.jpg' is damaged"):
            library.image("a.jpg")
    assert [library.add("a.jpg", tile(0)).status for _ in range(2)] == ["replaced", "unchanged"]
    assert (library.image("a.jpg"), library.fields(["a.jpg"])) == (tile(0), {"a.jpg": {"sku": "1"}})
    assert check(store).problems == []
