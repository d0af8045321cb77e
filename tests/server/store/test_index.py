import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_server.library import Library
from rehue_server.retrieval.entry import Entry
from rehue_server.store import memory_store
from rehue_server.store.index import segment as segment_module
from rehue_server.store.index.manifest import Build, SegmentInfo
from rehue_server.store.index.merging import FAN_IN, merge_postings, segments_to_merge
from rehue_server.store.index.segment import Directory, LostSegmentError, Segment, lookup, references_of
from support.pictures import saved
from support.stores import expected, fill, indexed
from support.templates import art


def segment_of(words_by_id):
    """Each posting's one-byte code is its word."""
    return Segment.of_entries(
        {
            id_: Entry(np.array(words, np.uint32), np.array(words, np.uint8)[:, None], b"", b"")
            for id_, words in words_by_id.items()
        }
    )


def test_lookup_by_hand():
    segments = [segment_of({5: [3, 9], 8: [1], 2: [4, 4]}), segment_of({7: [0, 4]})]
    counts, (first, second) = lookup(segments, np.array([9, 0, 1, 4, 5, 10], np.uint32))
    assert counts.tolist() == [[1, 0, 1, 2, 0, 0], [0, 1, 0, 1, 0, 0]]
    assert (references_of(first).tolist(), first[:, 4].tolist()) == ([5, 8, 2, 2], [9, 1, 4, 4])
    assert (references_of(second).tolist(), second[:, 4].tolist()) == ([7, 7], [0, 4])


@given(
    st.lists(st.lists(st.integers(0, 30), max_size=8), min_size=1, max_size=12), st.sets(st.integers(0, 11), max_size=4)
)
def test_merging_in_small_spans_keeps_every_live_posting_in_order(references, dead):
    segments = [segment_of(dict(list(enumerate(references))[start::3])) for start in range(3)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segment_module, "_SPAN_ROWS", 5)
        parts = list(merge_postings(segments, np.array(list(dead))))
    merged = [(w, id_) for part in parts for w, id_ in zip(part.words, references_of(part.rows), strict=True)]
    assert [word for word, _ in merged] == sorted(word for word, _ in merged)
    assert sorted(merged) == sorted((w, id_) for id_, words in enumerate(references) if id_ not in dead for w in words)
    assert all((part.rows[:, 4] == part.words).all() for part in parts)


def test_a_directory_notices_any_changed_or_missing_byte():
    data = segment_of({5: [3, 9], 8: [1]}).directory.to_bytes()
    assert Directory.ending(memoryview(b"rows" + data), "s").words.tolist() == [1, 3, 9]
    for place in range(len(data)):
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]):
            with pytest.raises(LostSegmentError):
                Directory.ending(memoryview(damaged), "s")


def test_segments_stay_few_and_are_seldom_rewritten():
    segments, rewritten, flushes = [], 0, FAN_IN**5 + 500
    for number in range(flushes):
        segments.append(SegmentInfo(name=str(number), references=64 + number % 3))
        while chosen := segments_to_merge(segments):
            merged = SegmentInfo(name=f"{number}+", references=sum(info.references for info in chosen))
            segments = [*(info for info in segments if info not in chosen), merged]
            rewritten += merged.references
        assert len(segments) <= FAN_IN * 5
    assert rewritten <= 6 * 65 * flushes


def test_work_that_another_merger_has_done_is_not_applied_twice():
    build = Build(name="e", vocabulary="v", kind="sift", tail=(1, 2, 3))
    first = build.rewritten(tail=(1, 2), into=[SegmentInfo(name="a", references=2)])
    assert (first.tail, first.size) == ((3,), 3)
    assert first.rewritten(tail=(1, 2), into=[SegmentInfo(name="b", references=2)]) == first


def test_a_library_in_memory_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with memory_store() as store:
        references = fill(store, 150)
        assert indexed(store) == expected(references)
    assert list(tmp_path.iterdir()) == []


def test_a_folders_members_follow_the_library_across_pages(place, monkeypatch):
    monkeypatch.setattr("rehue_server.store.index.snapshot.MAX_PAGE", 2)
    store = place.open()
    for name in ("set", "set-2/a", "set/a", "set/b/c", "set/d", "set0/a", "Set/a"):
        Library(store).add(name if "/" in name else f"{name}.jpg", saved(art(0, 120, 120)))
    ids = {name: store.references.find(name).id for name in ("set/a", "set/b/c", "set/d")}
    assert sorted(store.index().members("set")) == sorted(ids.values())
    store.remove("set/a")
    assert sorted(store.index().members("set")) == [ids["set/b/c"], ids["set/d"]]
    assert (store.index().named("set/a"), store.index().named("set/d").id) == (None, ids["set/d"])
