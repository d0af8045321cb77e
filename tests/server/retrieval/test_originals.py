from rehue_server.retrieval import originals
from rehue_server.retrieval.entry import make_entry, read_features
from rehue_server.retrieval.originals import Originals
from rehue_server.retrieval.postings import Candidate
from rehue_server.retrieval.vocabulary import default_vocabulary
from rehue_shared.codec import default_codec
from rehue_shared.images import open_image
from support.pictures import saved
from support.templates import art

FILES = {number: saved(art(number, 500, 400)) for number in range(4)}


def reference(number):
    entry = make_entry(open_image(FILES[number]), default_vocabulary())
    return Candidate(str(number), str(number), entry.features, entry.swatch, id=number)


def test_a_file_is_read_once_until_others_have_filled_the_cache(monkeypatch):
    monkeypatch.setattr(originals, "CACHE_BYTES", 800_000)  # two pictures
    read = []
    cache, references = Originals(lambda ids: read.extend(ids) or FILES), list(map(reference, FILES))
    for number in (0, 1, 0, 2, 0, 1):
        assert cache.picture(references[number]).shape == (307, 384, 3)
    assert read == [0, 1, 2, 1]


def test_a_damaged_file_leaves_the_entry_and_a_mended_one_gives_dense_features():
    files, first = {0: FILES[0][:100]}, reference(0)
    cache, stored = Originals(lambda _: files), len(read_features(first.features).colors)
    assert cache.picture(first) is None
    assert len(cache.features(first, default_codec()).colors) == stored
    files[0] = FILES[0]
    assert len(cache.features(first, default_codec()).colors) > 2 * stored
