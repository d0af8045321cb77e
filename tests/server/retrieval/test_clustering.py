import numpy as np
import pytest

from rehue_server.retrieval.clustering import train_tree, train_vocabulary
from rehue_server.store import memory_store
from rehue_shared.choices import FeatureKind
from rehue_shared.errors import TooFewFeaturesError
from rehue_shared.images import open_image
from support.pictures import picture
from support.stores import found, stock

SAMPLES = np.random.default_rng(0).normal(size=(12_500, 32)).astype(np.float32)


@pytest.mark.parametrize("kind", FeatureKind)
def test_a_library_of_one_trains_and_matches(kind):
    vocabulary = train_vocabulary([open_image(picture("astronaut"))], kind=kind, references=1, seed=0)
    with memory_store() as store:
        store.adopt(vocabulary)
        assert found(stock(store, "astronaut"), "astronaut") == "astronaut"
        assert found(store, "coffee") is None


@pytest.mark.parametrize(("references", "words"), [(1, 8), (10, 64), (150, 1024), (100_000, 1024)])
def test_the_tree_grows_with_the_library_as_far_as_the_sample_allows(references, words):
    assert train_tree(SAMPLES, references=references, seed=0).words == words


def test_words_are_evenly_used_and_follow_from_the_seed():
    trees = [train_tree(SAMPLES, references=10, seed=seed) for seed in (1, 1, 2)]
    assert trees[0].to_bytes() == trees[1].to_bytes() != trees[2].to_bytes()
    counts = np.bincount(trees[0].nearest(SAMPLES, count=1, beam=3)[:, 0], minlength=64)
    assert counts.max() < 3 * counts.min()


def test_copies_of_one_feature_still_give_a_whole_tree():
    tree = train_tree(SAMPLES[:3].repeat(500, axis=0), references=20, seed=0)
    assert tree.centers(tree.nearest(SAMPLES[:3], count=1, beam=2)[:, 0]) == pytest.approx(SAMPLES[:3], abs=0.1)


def test_blank_images_are_refused():
    with pytest.raises(TooFewFeaturesError, match="too few SIFT features"):
        train_vocabulary([open_image(np.zeros((50, 50, 3), np.uint8))], kind=FeatureKind.SIFT, references=1, seed=0)
