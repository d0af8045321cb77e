from contextlib import closing
from dataclasses import replace

import pytest

from rehue_server.library import Library
from rehue_server.upkeep.check import check
from rehue_server.upkeep.migrate import Migrated, migrate
from rehue_server.upkeep.retrain import retrain
from rehue_shared.errors import EmptyLibraryError, NameTakenError, StorageError, UnavailableError
from support.stores import Place, expected, fill, found, indexed, made_up, names, run_sql, stock, tile


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr("rehue_server.upkeep.batches._BATCH_RECORDS", 30)
    with closing(Place(tmp_path / "source")) as place:
        yield place.open()


def interrupt(*_):
    raise KeyboardInterrupt


def test_there_and_back_with_vocabulary_tokens_and_styles(source, place, tmp_path):
    retrain(stock(source, "coffee", "astronaut"))
    source.references.put_fields({"coffee": {"sku": "007"}})
    documents = {("access", "tokens"): b"hashes", ("style", "ann/warm"): bytes(range(256))}
    for key, value in documents.items():
        source.documents.put(*key, value)
    with closing(Place(tmp_path / "back")) as back:
        assert migrate(source, place.open()) == migrate(place.open(), back.open()) == Migrated(2, 2, 2)
        for copy in (place.open(), back.open()):
            assert copy.index().vocabulary.fingerprint == source.index().vocabulary.fingerprint
            assert {key: copy.documents.get(*key).value for key in documents} == documents
            assert found(copy, "coffee") == "coffee"
            assert copy.references.find("coffee").info.fields == {"sku": "007"}


def test_it_resumes_and_catches_up_with_the_source(source, place):
    references = fill(source, 100)
    source.documents.put("style", "old", b"")
    with pytest.raises(KeyboardInterrupt):
        migrate(source, place.open(), interrupt)
    target = place.open()
    for use in (target.index, lambda: Library(target).add("a", tile(0))):
        with pytest.raises(UnavailableError, match="unfinished copy"):
            use()

    source.remove(references.pop(0).info.name)
    references[0] = made_up(source, "n0001", "another")
    source.put(references[:1], replace=True)
    source.documents.delete("style", "old")
    target.references.put_fields({"n0002": {"sku": "old"}})
    source.references.put_fields({"n0002": {}, "n0003": {"sku": "new"}})
    assert migrate(source, target) == Migrated(references=99, copied=71, documents=0)
    assert target.references.fields(["n0002", "n0003"]) == {"n0002": {}, "n0003": {"sku": "new"}}
    assert indexed(target) == expected(references)


def test_writes_during_the_copy_are_copied_too(source, place):
    fill(source, 3)
    assert migrate(source, place.open(), lambda *_: source.put([made_up(source, "late")])).references == 4


def test_a_wrong_copy_is_found_and_made_again(source, place, monkeypatch):
    references, target = fill(source, 3), place.open()
    put = target.put
    with monkeypatch.context() as patch:
        patch.setattr(
            target, "put", lambda batch, **options: put([replace(batch[0], image=b"?"), *batch[1:]], **options)
        )
        with pytest.raises(StorageError, match="'n0000' differs"):
            migrate(source, target)
    assert migrate(source, target).copied == 1
    assert indexed(target) == expected(references)


def test_another_library_is_never_overwritten(source, place):
    target = place.open()
    with pytest.raises(EmptyLibraryError):
        migrate(source, target)
    fill(source, 2)
    assert [migrate(source, target).copied for _ in range(2)] == [2, 0]
    target.put([made_up(target, "only here")])
    with pytest.raises(NameTakenError, match="already holds a library"):
        migrate(source, target)
    assert names(target) == ["n0000", "n0001", "only here"]


@pytest.mark.parametrize("table", ["images", "entries"])
def test_a_damaged_reference_does_not_hold_up_the_rest(source, place, tmp_path, table):
    fill(stock(source, "coffee"), 2)
    run_sql(tmp_path / "source", f"DELETE FROM {table} WHERE id = 1")
    assert migrate(source, place.open()).references == 3
    report = check(place.open())
    [problem] = report.problems
    assert (problem.startswith("'coffee'"), "missing or damaged" in problem, report.notes) == (True, True, [])
