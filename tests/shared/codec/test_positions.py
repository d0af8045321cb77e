import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_shared.codec.positions import cells_of, centers_of, decode_shapes, encode_cells, encode_shapes, read_cells
from rehue_shared.errors import MessageError
from rehue_shared.wire.reader import Reader


def test_two_cells_worked_by_hand():
    # Two cells keep 15 low bits each. The high parts, 0 and 1, set bits 0 + 0 and 1 + 1 of three.
    bits = "000000000000011" + "000000000000101" + "101" + "0000000"
    assert encode_cells(np.array([3, 2**15 + 5])) == int(bits, 2).to_bytes(5)


@given(st.lists(st.integers(0, 2**16 - 1), max_size=300))
def test_cells_come_back_in_few_bits(cells):
    data = encode_cells(np.array(sorted(cells), int))
    reader = Reader(data, "test")
    assert read_cells(reader, len(cells)).tolist() == sorted(cells)
    assert reader.offset == len(data) <= len(cells) * (2.1 + np.log2(2**16 / max(len(cells), 1))) / 8 + 1


@pytest.mark.parametrize("data", [bytes(5), b"\xff" * 5, b"\0\0\0\x02\x40"])
def test_high_parts_that_do_not_add_up_are_refused(data):
    with pytest.raises(MessageError, match="do not add up"):
        read_cells(Reader(data, "test"), 2)


def test_points_move_by_half_a_cell_at_most():
    points = np.vstack([np.random.default_rng(0).random((100, 2)), [[0, 0], [1, 1]]])
    assert np.abs(centers_of(cells_of(points)) - points).max() <= 1 / 512


def test_sizes_and_angles_are_rounded_to_the_nearest_level():
    sizes, angles = np.geomspace(1 / 360, 1 / 6, 100), np.linspace(0, 0.999, 100)
    found_sizes, found_angles = decode_shapes(encode_shapes(sizes, angles))
    assert np.abs(np.log2(found_sizes / sizes)).max() <= 0.2 + 1e-9
    assert np.abs((found_angles - angles + 0.5) % 1 - 0.5).max() <= 1 / 32
