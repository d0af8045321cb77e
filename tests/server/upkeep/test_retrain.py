import pytest

from rehue_server.library import Library
from rehue_server.store.entries import NO_ENTRY
from rehue_server.upkeep import retrain as retrain_module
from rehue_server.upkeep.check import check
from rehue_server.upkeep.retrain import retrain
from rehue_shared.choices import FeatureKind
from rehue_shared.errors import CodecMismatchError, EmptyLibraryError, StorageError, UnavailableError
from support.pictures import picture, saved
from support.stores import found, stock


@pytest.fixture
def store(place, monkeypatch):
    monkeypatch.setattr(retrain_module, "_BATCH", 1)
    return stock(place.open(), "astronaut", "coffee", "cat")


def when(moment, action):
    """A progress callback that acts once, at a stage and count."""
    return lambda stage, done, total: action() if (stage, done) == moment else None


def interrupt():
    raise KeyboardInterrupt


def test_other_servers_move_to_the_new_vocabulary(place, store):
    other = place.open()
    before = other.index()
    store.references.put_fields({"coffee": {"sku": "007"}})
    result = retrain(store)
    after = other.index()
    assert (result.references, result.kind, result.too_plain) == (3, FeatureKind.SIFT, [])
    assert result.words == after.vocabulary.words < before.vocabulary.words
    assert found(other, "coffee") == "coffee"
    assert other.references.find("coffee").info.fields == {"sku": "007"}
    assert store.documents.keys("vocabulary") == [after.vocabulary.fingerprint]
    with pytest.raises(CodecMismatchError):  # not "no match"
        before.candidates([store.references.find("coffee").id])


def test_adds_and_removals_go_on_meanwhile(place, store):
    library = Library(place.open())

    def meanwhile(stage, done, total):
        if (stage, done) == ("Training", 1):
            library.add("motorcycle", saved(picture("motorcycle")))
        if (stage, done) == ("Indexing", 1):
            library.add("tissue", saved(picture("tissue")))
            library.remove("astronaut")  # which is in the new index already
            library.remove("cat")  # which is not

    assert retrain(store, progress=meanwhile).references == store.index().size == 3
    assert [found(store, name) for name in ("motorcycle", "tissue", "astronaut")] == ["motorcycle", "tissue", None]
    assert check(store).problems == []


def test_an_add_that_a_retraining_overtakes_is_described_again(place, store, monkeypatch):
    other = place.open()

    def put_late(*arguments, **options):
        monkeypatch.undo()
        retrain(store)
        return other.put(*arguments, **options)

    monkeypatch.setattr(other, "put", put_late)
    Library(other).add("motorcycle", saved(picture("motorcycle")))
    assert found(store, "motorcycle") == "motorcycle"


def test_an_interrupted_run_changes_nothing_and_is_taken_up(place, store):
    before = store.index().vocabulary.fingerprint
    with pytest.raises(KeyboardInterrupt):
        retrain(store, progress=when(("Indexing", 2), interrupt))
    later, steps = place.open(), []
    assert (later.index().vocabulary.fingerprint, found(later, "coffee")) == (before, "coffee")
    assert "interrupted" in check(later).notes[0]
    retrain(later, progress=lambda *step: steps.append(step))
    assert steps == [("Indexing", 1, 1)]
    assert (later.index().size, found(later, "coffee")) == (3, "coffee")


def test_the_later_of_two_runs_wins(place, store):
    with pytest.raises(UnavailableError, match="overtaken"):
        retrain(store, progress=when(("Indexing", 1), lambda: retrain(place.open())))
    assert (store.index().size, check(store).problems) == (3, [])


def test_the_images_alone_are_enough(place, store):
    retrain(store)  # the next run then arrives at the very same vocabulary
    build = store.manifests.read().current
    store.references.put_entries(build.name, {store.references.find("coffee").id: NO_ENTRY})
    store.documents.put("vocabulary", build.vocabulary, b"damaged")
    later = place.open()
    assert "vocabulary" in check(later).problems[0]
    with pytest.raises(StorageError, match="retrain"):
        later.index()
    retrain(later)
    assert found(place.open(), "coffee") == "coffee"


def test_it_brings_back_a_reference_that_the_index_has_lost(store):
    lost = store.references.find("coffee").id
    store.manifests.change(lambda manifest: manifest.with_references(removed=[lost]))
    assert "retrain" in check(store).problems[0]
    retrain(store)
    assert (check(store).problems, found(store, "coffee")) == ([], "coffee")


def test_surf_holds_for_the_whole_library(folder):
    pytest.importorskip("mahotas")
    store = stock(folder.open(), "astronaut", "coffee")
    assert retrain(store, FeatureKind.SURF).kind == store.index().vocabulary.codec.kind == FeatureKind.SURF
    assert found(store, "astronaut") == "astronaut"


def test_an_empty_library_is_refused(folder):
    with pytest.raises(EmptyLibraryError):
        retrain(folder.open())
