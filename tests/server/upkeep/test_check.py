import pytest

from rehue_server.enhance.style import DEFAULT_FILE
from rehue_server.styles.ledger import Published
from rehue_server.styles.storage import StyleStorage
from rehue_server.tokens import Tokens
from rehue_server.upkeep.check import Report, check
from support.stores import expected, fill, indexed, made_up, run_sql


def test_a_library_that_changes_during_the_check_is_sound(place, monkeypatch):
    store, other = place.open(), place.open()
    fill(store, 75)
    monkeypatch.setattr("rehue_server.upkeep.batches._BATCH_RECORDS", 70)

    def meanwhile(*_):
        other.remove("n0073")
        other.put([made_up(other, "n0074", "another")], replace=True)

    assert check(store, meanwhile) == Report(references=75, repaired=[], notes=[], problems=[])


def test_an_empty_library_is_sound(folder):
    assert check(folder.open()) == Report(references=0, repaired=[], notes=[], problems=[])


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        ("UPDATE images SET file = x'00' WHERE id = 3", "its file is missing or damaged"),
        ("DELETE FROM images WHERE id = 3", "its file is missing or damaged"),
        ("DELETE FROM entries WHERE id = 3", "its entry is missing or damaged"),
        ("UPDATE entries SET codes = x'00' WHERE id = 3", "its entry is missing or damaged"),
        ("UPDATE entries SET swatch = x'00' WHERE id = 3", "its entry is missing or damaged"),
    ],
)
def test_a_damaged_reference_is_named(folder, sql, problem):
    fill(folder.open(), 5)
    run_sql(folder.folder, sql)
    [found] = check(folder.open()).problems
    assert found.startswith(f"'n0002': {problem}")


def test_a_reference_that_the_index_has_lost_is_named(place):
    store = place.open()
    fill(store, 5)
    store.manifests.change(lambda manifest: manifest.with_references(removed=[store.references.find("n0002").id]))
    assert check(store).problems == ["'n0002': it is not in the index. Run: rehue-server retrain"]


def test_one_wrong_bit_in_a_segment_is_repaired(folder):
    references = fill(folder.open(), 70)
    [path] = folder.folder.glob("index/*.segment")
    data = bytearray(path.read_bytes())
    data[10] ^= 1
    path.write_bytes(data)
    report = check(folder.open())
    assert (len(report.repaired), report.problems) == (1, [])
    assert indexed(folder.open()) == expected(references)


def test_a_damaged_database_is_reported(folder):
    fill(folder.open(), 70)
    folder.close()
    path = folder.folder / "library.sqlite"
    path.write_bytes(path.read_bytes().replace(b"n0042", b"n9042", 1))
    assert "SQLite" in check(folder.open()).problems[0]


def flip(documents, kind, *, at=0.5):
    """Change one bit of the only document of a kind."""
    [key] = documents.keys(kind)
    value = bytearray(documents.get(kind, key).value)
    value[int(len(value) * at)] ^= 64
    documents.put(kind, key, bytes(value))


@pytest.mark.parametrize(
    ("kind", "at", "words"), [("access", 0, "tokens"), ("ledger", 0, "list of styles"), ("style", 0.5, "style 'warm'")]
)
def test_damaged_tokens_and_styles_are_reported(place, kind, at, words):
    store = place.open()
    Tokens(store.documents).add("ann")
    storage = StyleStorage.of(store.documents, "ann")
    storage.change(lambda ledger: ledger.styles.update(warm=Published(file="a/1", photos=10)))
    store.documents.put("style", f"{storage.key}/a/1", DEFAULT_FILE.read_bytes())
    assert check(store).problems == []
    flip(store.documents, kind, at=at)
    [problem] = check(store).problems
    assert words in problem


def test_one_wrong_bit_in_the_shipped_vocabulary_is_repaired(folder):
    store = folder.open()
    references = fill(store, 2)
    flip(store.documents, "vocabulary")
    assert "vocabulary" in check(store).repaired[0]
    assert indexed(folder.open()) == expected(references)


@pytest.mark.parametrize("damage", ["cut", "emptied", "deleted", "renamed"])
def test_a_damaged_manifest_is_made_again_and_nothing_is_swept_by_it(place, damage):
    store = place.open()
    references = fill(store, 75)
    value, build = store.documents.get("library", "manifest").value, store.manifests.current_name().encode()
    damaged = {"cut": value[:-9], "renamed": value.replace(build, b"0" * 16)}.get(damage, b"")
    store.documents.put("library", "manifest", damaged)
    if damage == "deleted":
        store.documents.delete("library", "manifest")
    report = check(place.open())
    assert (report.repaired, report.problems) == (["The manifest was damaged, and was made again."], [])
    assert indexed(place.open()) == expected(references)
