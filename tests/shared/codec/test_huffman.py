import numpy as np
import pytest
from dahuffman.huffmancodec import PrefixCodec
from hypothesis import given
from hypothesis import strategies as st

from rehue_shared.codec.huffman import BAND, Table, windows_of
from rehue_shared.errors import MessageError
from rehue_shared.wire.reader import Reader

LEVELS = np.rint(np.random.default_rng(0).normal(0, 0.6, (5000, BAND))).astype(int)
TABLE = Table.fit(LEVELS)


def test_pairs_come_close_to_the_entropy():
    shares = np.unique(LEVELS, return_counts=True)[1] / LEVELS.size
    assert len(TABLE.encode(LEVELS)) * 8 / LEVELS.size < -(shares @ np.log2(shares)) + 0.05


def test_levels_never_seen_in_training_are_clamped():
    table = Table.fit(np.zeros((10, BAND), int))
    data = table.encode(np.array([[99, -99, 1, -1, 0, 0, 0, 0]]))
    assert table.decode(windows_of(data), 0, 1)[0].tolist() == [[1, -1, 1, -1, 0, 0, 0, 0]]


@given(st.binary(min_size=40, max_size=60))
def test_any_bytes_decode_as_dahuffman_decodes_them(data):
    oracle = PrefixCodec(dict(enumerate(zip(TABLE.lengths.tolist(), TABLE.codes.tolist(), strict=True))))
    symbols = oracle.decode(data[3:])[: 2 * BAND]
    levels, offset = TABLE.decode(windows_of(data), 3, 4)
    assert ((levels.reshape(-1, 2) + TABLE.limit) @ (2 * TABLE.limit + 1, 1)).tolist() == symbols
    assert offset == 3 + np.ceil(TABLE.lengths[symbols].sum() / 8)


def test_the_longest_codes_come_back_too():
    table = Table.fit(np.vstack([LEVELS, np.full((10, BAND), 5)]))
    every_pair = np.indices((11, 11)).reshape(2, -1).T[1:].reshape(-1, BAND) - 5
    assert table.lengths.max() > 14
    assert (table.decode(windows_of(table.encode(every_pair)), 0, len(every_pair))[0] == every_pair).all()


@pytest.mark.parametrize("field", ["lengths", "codes"])
def test_a_table_with_a_gap_or_an_overlap_is_refused(field):
    columns = {"lengths": TABLE.lengths.copy(), "codes": TABLE.codes.copy()}
    columns[field][0] += 1
    with pytest.raises(MessageError, match="no Huffman code"):
        Table.read(Reader(Table(TABLE.limit, **columns).to_bytes(), "codec"))
