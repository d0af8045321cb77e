import numpy as np

from rehue_shared.adjustment.variants import distinct


def grays(*levels):
    return np.ones((len(levels), 10, 3), np.float32) * np.float32(levels)[:, None, None]


def test_a_variant_differs_from_every_better_one():
    assert distinct(grays(0.5, 0.51, 0.6, 0.49, 0.61, 0.4, 0.3), 3) == [0, 2, 5]


def test_there_are_fewer_variants_than_asked_for_rather_than_lookalikes():
    assert distinct(grays(0.5, 0.51, 0.49), 3) == [0]
    assert distinct(grays(0.5), 8) == [0]
