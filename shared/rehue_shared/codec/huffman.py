"""Huffman codes for quantized coefficients.

Most coefficients carry little more than a bit, where a code of whole bits wastes much. So a symbol is a pair of
neighboring coefficients, and each band of coefficients of like variance has a table of its own.
"""

from functools import cached_property

import numpy as np
from dahuffman.huffmancodec import HuffmanCodec, PrefixCodec

from rehue_shared.arrays import Integers
from rehue_shared.errors import MessageError
from rehue_shared.records import record
from rehue_shared.wire.reader import Reader

BAND = 8  # coefficients that share a table
MAX_LEVEL = 7
_MAX_CODE_BITS = 32
_SHORT_BITS = 12  # codes up to this length, which nearly all are, are found in a table
_RAREST = 2**-16  # the least share that a symbol is trained with, which keeps every code within _MAX_CODE_BITS
_PADDING = {-1: (8, 0)}  # dahuffman fills the last byte from this "end" code


@record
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

    def decode(self, windows: Integers, offset: int, count: int) -> tuple[Integers, int]:
        """Read `count` rows from byte `offset` of `windows_of` data. Return their levels, and the next offset.

        dahuffman would try one length after another for each code, which took a sixth of a server's time. This finds
        the code that would start at each bit, all at once, and then only steps from code to code.
        """
        windows = windows[8 * offset :]
        symbols = self._by_prefix.take(windows >> (_MAX_CODE_BITS - _SHORT_BITS))
        long = (symbols < 0).nonzero()
        symbols[long] = self._search(windows[long])
        steps, bit = self.lengths.astype(np.uint8).take(symbols).tobytes(), 0
        try:
            edges = [0] + [bit := bit + steps[bit] for _ in range(count * BAND // 2)]
        except IndexError:
            raise MessageError("The descriptors are cut short.") from None
        return self._levels.take(symbols.take(edges[:-1]), axis=0).reshape(count, BAND), offset + (bit + 7) // 8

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
    def _levels(self) -> Integers:
        """The pair that each symbol stands for."""
        return np.asarray(np.column_stack(np.divmod(np.arange(len(self.codes)), 2 * self.limit + 1)) - self.limit)

    @cached_property
    def _by_prefix(self) -> Integers:
        """The symbol that each run of _SHORT_BITS begins with, or -1 if its code is longer."""
        symbols = self._search(np.arange(2**_SHORT_BITS) << (_MAX_CODE_BITS - _SHORT_BITS))
        return np.where(self.lengths[symbols] <= _SHORT_BITS, symbols, -1)

    @cached_property
    def _by_start(self) -> tuple[Integers, Integers]:
        """The codes filled with zeros to 32 bits, ascending, and their symbols."""
        starts = self.codes << (_MAX_CODE_BITS - self.lengths)
        return np.sort(starts), np.argsort(starts)

    def _search(self, windows: Integers) -> Integers:
        """Return the symbol that each window begins with."""
        starts, symbols = self._by_start
        return symbols.take(starts.searchsorted(windows, "right") - 1)


def windows_of(data: bytes) -> Integers:
    """Return the 32 bits that start at each bit of the data, which hold the longest code."""
    from_each_byte = np.ndarray(len(data), ">i8", data + bytes(7), strides=(1,)).astype(np.int64)
    return np.asarray((from_each_byte[:, None] >> np.arange(32, 24, -1)).ravel() & 0xFFFF_FFFF)


def _symbols(levels: Integers, limit: int) -> Integers:
    first, second = (np.clip(levels, -limit, limit) + limit).reshape(-1, 2).T
    return np.asarray(first * (2 * limit + 1) + second)


def _is_complete_prefix_code(lengths: Integers, codes: Integers) -> bool:
    """Read as binary fractions, the codes of a Huffman tree tile 0..1 without gap or overlap."""
    if lengths.min() < 1 or lengths.max() > _MAX_CODE_BITS or (codes >> lengths).any():
        return False
    starts, ends = (np.sort(edges << (_MAX_CODE_BITS - lengths)) for edges in (codes, codes + 1))
    return np.array_equal(np.append(starts, 2**_MAX_CODE_BITS), np.append(0, ends))
