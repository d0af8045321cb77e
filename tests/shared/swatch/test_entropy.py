import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_shared.swatch.entropy import LARGEST, choose_spreads, pack, unpack


@given(st.lists(st.tuples(st.lists(st.integers(-LARGEST, LARGEST), min_size=1), st.integers(1, 15)), min_size=1))
def test_any_integers_come_back_under_any_spread(cases):
    groups, spreads = zip(*cases, strict=True)
    data = pack([np.array(group) for group in groups], spreads)
    assert unpack(data, [len(group) for group in groups], spreads).tolist() == [n for group in groups for n in group]


@pytest.mark.parametrize("scale", [0.2, 2, 40])
def test_the_size_is_foreseen_and_near_the_entropy(scale):
    group = np.rint(np.random.default_rng(0).laplace(0, scale, 20_000)).astype(int)
    spreads, foreseen = choose_spreads(np.array([len(group)]), np.array([np.abs(group).sum()]))
    counts = np.unique(group, return_counts=True)[1]
    size = len(pack([group], spreads.tolist()))
    assert size == pytest.approx(foreseen, rel=0.02)
    assert size < 1.05 * -(counts @ np.log2(counts / len(group))) / 8
