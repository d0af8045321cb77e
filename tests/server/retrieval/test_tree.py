import numpy as np
import pytest

from rehue_server.retrieval.tree import Tree, from_substeps, to_substeps
from rehue_server.retrieval.vocabulary import Vocabulary, default_vocabulary
from rehue_shared.codec import default_codec
from rehue_shared.errors import MessageError

RANDOM = np.random.default_rng(0)


def test_a_full_beam_finds_what_a_full_search_finds():
    tree = Tree(tuple(to_substeps(RANDOM.normal(size=(*shape, 32))) for shape in [(1, 3), (3, 4), (12, 5)]))
    asked = RANDOM.normal(size=(100, 32)).astype(np.float32)
    distances = ((asked[:, None] - tree.centers(np.arange(60))) ** 2).sum(axis=2)
    assert tree.words == 60
    assert np.array_equal(tree.nearest(asked, count=4, beam=12), distances.argsort(axis=1)[:, :4])


def test_a_narrow_beam_stays_under_the_nearest_branch():
    levels = np.zeros((1, 2, 32)), np.zeros((2, 2, 32))
    levels[0][0, :, 0], levels[1][..., 0] = [-2, 2], [[-3, -2], [0.25, 4]]
    tree, asked = Tree(tuple(map(to_substeps, levels))), np.eye(1, 32, dtype=np.float32) * -0.5
    assert tree.nearest(asked, count=9, beam=1).tolist() == [[1, 0]]
    assert tree.nearest(asked, count=1, beam=2).tolist() == [[2]]


def test_substeps_round_and_saturate():
    assert from_substeps(to_substeps(np.array([0.26, -1, np.inf]))).tolist() == [0.25, -1, 127 / 16]


def test_the_shipped_vocabulary_is_small_and_holds_the_shipped_codec():
    shipped = default_vocabulary()
    data = shipped.to_bytes()
    assert (shipped.words, shipped.codec.fingerprint) == (65_536, default_codec().fingerprint)
    assert len(data) < 3_000_000
    assert Vocabulary.from_bytes(data).fingerprint == shipped.fingerprint
    with pytest.raises(MessageError, match="cut short"):
        Vocabulary.from_bytes(data[:-1])
