"""Huffman codes for quantized coefficients.

Most coefficients carry little more than a bit, where a code of whole bits wastes much. So a symbol is a pair of
neighboring coefficients, and each band of coefficients of like variance has a table of its own.
"""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from dahuffman.huffmancodec import HuffmanCodec, PrefixCodec

from rehue_shared.arrays import Integers
from rehue_shared.errors import MessageError
from rehue_shared.wire.reader import Reader

BAND = 8  # coefficients that share a table
MAX_LEVEL = 7
_MAX_CODE_BITS = 32
_RAREST = 2**-16  # the least share that a symbol is trained with, which keeps every code within _MAX_CODE_BITS
_PADDING = {-1: (8, 0)}  # dahuffman fills the last byte from this "end" code


@dataclass(frozen=True)
class Table:
    """The code of each pair (a, b) of levels in -limit..limit, at index (a + limit) * (2 * limit + 1) + b + limit."""

    limit: int
    lengths: Integers
    codes: Integers

    @classmethod
    def fit(cls, levels: Integers) -> "Table":
        """Make the best table for (n, BAND) sample levels."""
        limit = int(np.clip(np.ceil(np.quantile(np.abs(levels), 0.999)), 1, MAX_LEVEL))
        counts = np.bincount(_symbols(levels, limit), minlength=(2 * limit + 1) ** 2)
        shares = dict(enumerate((counts / counts.sum() + _RAREST).tolist()))
        # Naming a real symbol as the end mark keeps dahuffman from spending a code on one.
        table = HuffmanCodec.from_frequencies(shares, eof=0).get_code_table()
        lengths, codes = np.array([table[symbol] for symbol in shares]).T
        return cls(limit, lengths, codes)

    def encode(self, levels: Integers) -> bytes:
        """Code (n, BAND) levels row by row, clamped to the limit, and fill the last byte with zeros."""
        return bytes(self._coder.encode(_symbols(levels, self.limit).tolist()))

    def decode(self, windows: list[int], offset: int, count: int) -> tuple[Integers, int]:
        """Read `count` rows from byte `offset` of `windows_of` data. Return their levels, and the next offset.

        dahuffman would try a code at every bit, which took a sixth of a server's time. This finds one in a step.
        """
        starts, lengths, symbols = self._by_start
        bit, found = 8 * offset, []
        try:
            for _ in range(count * BAND // 2):
                place = bisect_right(starts, windows[bit >> 3] >> (8 - (bit & 7)) & 0xFFFF_FFFF) - 1
                found.append(place)
                bit += lengths[place]
        except IndexError:
            raise MessageError("The descriptors are cut short.") from None
        pairs = np.divmod(symbols[found], 2 * self.limit + 1)
        return np.column_stack(pairs).reshape(count, BAND) - self.limit, (bit + 7) // 8

    def to_bytes(self) -> bytes:
        """Write the table as plain numbers."""
        return bytes([self.limit]) + self.lengths.astype("u1").tobytes() + self.codes.astype("<u4").tobytes()

    @classmethod
    def read(cls, reader: Reader) -> "Table":
        """Read what `to_bytes` wrote."""
        (limit,) = reader.unpack("B")
        reader.require(1 <= limit <= MAX_LEVEL, "a table has too many or too few levels")
        lengths, codes = (reader.array(dtype, (2 * limit + 1) ** 2).astype(np.int64) for dtype in ("u1", "<u4"))
        reader.require(_is_complete_prefix_code(lengths, codes), "a table is no Huffman code")
        return cls(limit, lengths, codes)

    @cached_property
    def _coder(self) -> PrefixCodec:
        table = dict(enumerate(zip(self.lengths.tolist(), self.codes.tolist(), strict=True)))
        return PrefixCodec(table | _PADDING, eof=-1)

    @cached_property
    def _by_start(self) -> tuple[list[int], list[int], Integers]:
        """The codes filled with zeros to 32 bits, ascending, with their lengths and symbols."""
        starts = self.codes << (_MAX_CODE_BITS - self.lengths)
        order = np.argsort(starts)
        return starts[order].tolist(), self.lengths[order].tolist(), order


def windows_of(data: bytes) -> list[int]:
    """Return the 40 bits that start at each byte: enough for the longest code, from any bit of that byte."""
    return list((np.ndarray(len(data), ">u8", data + bytes(7), strides=(1,)) >> 24).tolist())


def _symbols(levels: Integers, limit: int) -> Integers:
    first, second = (np.clip(levels, -limit, limit) + limit).reshape(-1, 2).T
    return np.asarray(first * (2 * limit + 1) + second)


def _is_complete_prefix_code(lengths: Integers, codes: Integers) -> bool:
    """Read as binary fractions, the codes of a Huffman tree tile 0..1 without gap or overlap."""
    if lengths.min() < 1 or lengths.max() > _MAX_CODE_BITS or (codes >> lengths).any():
        return False
    starts, ends = (np.sort(edges << (_MAX_CODE_BITS - lengths)) for edges in (codes, codes + 1))
    return np.array_equal(np.append(starts, 2**_MAX_CODE_BITS), np.append(0, ends))
