import numpy as np

from rehue.restore.fit.view import comparable


def test_the_colors_lent_to_a_black_and_white_reference_stay_in_range():
    random = np.random.default_rng(0)
    reference = random.integers(0, 2, (20, 20, 1)).repeat(3, axis=2).astype(np.float32)
    lent = comparable(reference, random.random((20, 20, 3), np.float32), np.ones((20, 20)), gray=False)
    assert np.ptp(lent, axis=2).mean() > 0.1
    assert (lent.min(), lent.max()) == (0, 1)
