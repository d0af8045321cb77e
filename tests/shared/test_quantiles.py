import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rehue_shared.quantiles import median, quantile


@given(arrays(float, array_shapes(max_dims=2, max_side=9), elements=st.floats(-9, 9)), st.floats(0, 1))
def test_quantiles_are_those_of_numpy(values, share):
    assert quantile(values, share) == pytest.approx(np.quantile(values, share, axis=0), abs=1e-9)
    assert median(values) == pytest.approx(np.median(values, axis=0), abs=1e-9)
