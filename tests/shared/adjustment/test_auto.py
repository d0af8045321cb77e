import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import ValidationError

from rehue_shared.adjustment.auto import ADJUSTMENT_BYTES, Adjustment
from rehue_shared.adjustment.controls import HIGHEST, LOWEST
from rehue_shared.errors import MessageError

adjustments = st.tuples(*map(st.floats, LOWEST, HIGHEST)).map(np.array).map(Adjustment.from_settings)


@given(adjustments)
@example(Adjustment.from_settings(np.full(15, 99)))
@example(Adjustment.from_settings(np.full(15, -99)))
def test_bytes_and_json_lose_nothing(adjustment):
    assert len(adjustment.to_bytes()) == ADJUSTMENT_BYTES
    assert Adjustment.from_bytes(adjustment.to_bytes()) == adjustment
    assert Adjustment.model_validate_json(adjustment.model_dump_json()) == adjustment


@given(adjustments, st.integers(0, ADJUSTMENT_BYTES - 1), st.binary(max_size=2))
def test_damaged_bytes_are_refused_or_read_faithfully(adjustment, place, patch):
    data = adjustment.to_bytes()
    damaged = data[:place] + patch + data[place + 1 :]
    try:
        read = Adjustment.from_bytes(damaged)
    except MessageError:
        return
    assert read.to_bytes() == damaged


def test_a_control_out_of_range_is_refused():
    with pytest.raises(MessageError, match="outside its range"):
        Adjustment.from_bytes(b"\xff" * ADJUSTMENT_BYTES)
    with pytest.raises(ValidationError, match="black_point"):
        Adjustment(black_point=0.9)


def test_only_controls_at_rest_are_the_identity():
    assert Adjustment().is_identity
    assert Adjustment.from_settings(np.full(15, 1e-4)).is_identity
    assert not Adjustment(tint=0.005).is_identity
