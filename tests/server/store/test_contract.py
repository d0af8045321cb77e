"""What both stores promise. A second store opened on the same place stands for another server."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from rehue_shared.errors import CodecMismatchError
from rehue_shared.fields import MAX_FIELDS_BYTES, check_fields
from support.stores import WORDS, expected, fill, indexed, made_up, names


def test_documents_are_read_as_last_written(place):
    one, other = place.open().documents, place.open().documents
    assert (other.get("style", "a"), other.version("style", "a"), other.delete("style", "a")) == (None, None, False)
    for value in (b"", bytes(range(256)) * 4096):
        version = one.put("style", "a", value)
        stored = other.get("style", "a")
        assert (stored.value, stored.version, other.version("style", "a")) == (value, version, version)
    for key in ("b/2", "b/1", "b%", "B/1", "é *"):
        one.put("job", key, b"x")
    assert other.kinds() == ["job", "style"]
    assert other.keys("job") == ["B/1", "b%", "b/1", "b/2", "é *"]
    assert (other.keys("job", "b/"), other.keys("job", "b%"), other.keys("jo")) == (["b/1", "b/2"], ["b%"], [])
    assert one.delete("style", "a")
    assert (other.get("style", "a"), other.keys("style")) == (None, [])


def test_a_swap_needs_the_version_that_is_there(place):
    documents = place.open().documents
    first = documents.swap("job", "a", b"1", expected=None)
    assert documents.swap("job", "a", b"2", expected=None) is None
    second = documents.swap("job", "a", b"3", expected=first)
    assert documents.swap("job", "a", b"4", expected=first) is None
    assert documents.get("job", "a").value == b"3"
    documents.delete("job", "a")
    assert documents.swap("job", "a", b"5", expected=second) is None
    assert documents.swap("job", "a", b"3", expected=None) not in (None, first, second)


def test_updates_from_many_servers_all_count(place):
    servers = [place.open().documents for _ in range(3)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: servers[n % 3].update("count", "a", lambda old: (old or b"") + b"."), range(30)))
    assert servers[0].get("count", "a").value == b"." * 30


def test_a_reference_is_added_kept_replaced_and_removed(place):
    store, other = place.open(), place.open()
    assert (other.index().size, len(other.index().postings(np.arange(5)).asked)) == (0, 0)
    first, second = made_up(store, "a"), made_up(store, "a", "another")
    assert store.put([first]) + store.put([first], replace=True) + store.put([second]) == [
        "added",
        "unchanged",
        "taken",
    ]
    old = other.references.find("a")
    assert (old.info, other.references.images([old.id])) == (first.info, {old.id: first.image})
    assert indexed(other) == expected([first])

    before = other.index()
    assert store.put([second], replace=True) == ["replaced"]
    new = other.references.find("a")
    assert indexed(other) == expected([second])
    [candidate] = before.candidates([old.id, new.id])
    assert (candidate.name, candidate.sha256) == ("a", second.info.sha256)
    assert (candidate.features, candidate.swatch) == (b"features of a another", b"swatch of a another")

    assert (store.remove("a"), store.remove("a")) == (True, False)
    assert (other.references.find("a"), other.references.images([old.id, new.id]), indexed(other)) == (None, {}, [])


def test_entries_of_another_vocabulary_are_refused(place):
    store = place.open()
    reference = made_up(store, "a")
    with pytest.raises(CodecMismatchError):
        store.put([replace(reference, entries={"0" * 16: next(iter(reference.entries.values()))})])
    assert names(store) == []


def test_names_are_paged_by_code_point_and_searched_as_text(place):
    store = place.open()
    everything = sorted(
        ["a", "B", "a/b", "100%", "1_0", "why?", "st*r", "Straße", "日本", "\ufffd", "🎨", '"; --', "x" * 255]
    )
    store.put([made_up(store, name) for name in reversed(everything)])

    def page(after="", search="", limit=100):
        return [record.info.name for record in store.references.page(after=after, search=search, limit=limit)]

    assert (page(), store.references.count()) == (everything, len(everything))
    assert page(after=everything[2], limit=3) == everything[3:6]
    found = [page(search=text) for text in ("%", "_", "?", "*", "\\", "STRASSE", "b", "x" * 255)]
    assert found == [["100%"], ["1_0"], ["why?"], ["st*r"], [], ["Straße"], ["B", "a/b"], ["x" * 255]]


def listed(store, **options):
    return [each.info.name for each in store.references.page(**{"after": "", "search": "", "limit": 100, **options})]


def test_names_are_paged_as_a_file_browser_sorts_them(place):
    store = place.open()
    everything = ["9.jpg", "10.jpg", "a/z", "a.jpg", "a 02.jpg", "a 2.jpg", "a 11.jpg", "B", "b", "école", "zoo"]
    store.put([made_up(store, name) for name in sorted(everything)])
    for start, name in enumerate(["", *everything]):
        assert listed(store, after=name, limit=2, order="natural") == everything[start : start + 2]


def test_fields_are_set_searched_kept_by_a_replacement_and_removed_with_their_reference(place):
    store, other = place.open(), place.open()
    references = fill(store, 2)
    rows = {"n0000": {"SKU": "007", "Title": "L’Été\nindien", "a.b": ""}, "n0001": {}, "none": {"SKU": "1"}}
    assert store.references.put_fields(rows) == {"n0000": True, "n0001": False}
    assert store.references.put_fields(rows) == {"n0000": False, "n0001": False}
    assert indexed(other) == expected(references)

    store.put([made_up(store, "n0000", "another")], replace=True)
    records = other.references.page(after="", search="", limit=9)
    assert list(records[0].info.fields.items()) == list(rows["n0000"].items())
    assert other.references.fields(list(rows)) == {"n0000": rows["n0000"], "n0001": {}}
    assert [each.has_fields for each in other.index().candidates([each.id for each in records])] == [True, False]
    searches = ("l'ete\tINDIEN", "007", "sku", "007 l")
    assert [listed(other, search=text) for text in searches] == [["n0000"], ["n0000"], [], []]

    store.remove("n0000")
    store.put(references[:1])
    assert (other.references.find("n0000").info.fields, listed(other, search="007")) == ({}, [])


def test_the_largest_fields_fit(place):
    store = place.open()
    fill(store, 1)
    fields = check_fields("n0000", {"a": "x" * (MAX_FIELDS_BYTES - 11) + "end"})
    store.references.put_fields({"n0000": fields})
    assert (store.references.find("n0000").info.fields, listed(store, search="xend")) == (fields, ["n0000"])


def test_the_index_is_exact_through_flushes_merges_and_purges(place):
    store, other = place.open(), place.open()
    references = fill(store, 5 * 70 + 9)
    assert indexed(other) == expected(references)
    build = store.manifests.read().current
    assert sorted(segment.references for segment in build.segments) == [70, 280]

    random.Random(0).shuffle(references)
    for count in (5, 80):  # too few to purge, then enough
        for _ in range(count):
            store.remove(references.pop().info.name)
        store.merger.settle(wait=True)
        assert indexed(other) == expected(references)
    assert store.manifests.read().current.size < build.size


def test_a_word_asked_twice_is_answered_twice(place):
    store = place.open()
    fill(store, 75)
    once, twice = (store.index().postings(np.array(words)) for words in ([7], [7, WORDS, 7]))
    assert np.bincount(twice.asked).tolist() == [len(once.asked), 0, len(once.asked)]
    assert twice.lengths.tolist() == [len(once.asked), 0, len(once.asked)]


def test_a_request_outlives_the_merging_of_its_segments(place):
    store, other = place.open(), place.open()
    fill(store, 70)
    index = other.index()
    fill(store, 3 * 70, prefix="later")
    assert len(store.manifests.read().current.segments) == 1
    assert len(index.postings(np.arange(WORDS)).asked) >= 70 * 20


def test_servers_write_and_read_at_once(place):
    stores = [place.open() for _ in range(3)]
    references = [made_up(stores[0], f"n{number}") for number in range(90)]

    def add_then_find(number):
        reference = references[number]
        stores[number % 3].put([reference])
        reader, [entry] = stores[(number + 1) % 3], reference.entries.values()
        assert reader.references.find(reference.info.name).id in reader.index().postings(entry.words[:1]).references
        if number % 5 == 0:
            assert reader.remove(reference.info.name)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add_then_find, range(90)))
    assert indexed(stores[0]) == expected(r for number, r in enumerate(references) if number % 5)


@pytest.mark.parametrize("replacing", [False, True])
def test_one_of_many_claims_to_a_name_holds(place, replacing):
    stores = [place.open() for _ in range(4)]
    claims = [made_up(store, "a", str(number)) for number, store in enumerate(stores)]
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda store, claim: store.put([claim], replace=replacing)[0], stores, claims))
    assert sorted(outcomes) == ["added", *["replaced" if replacing else "taken"] * 3]
    holder = stores[0].references.find("a").info
    assert indexed(stores[0]) == expected(claim for claim in claims if claim.info == holder)
