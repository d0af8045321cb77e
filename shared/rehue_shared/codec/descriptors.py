"""The feature codec: Karhunen-Loève transform, uniform scalar quantizer, Huffman codes."""

import hashlib
import struct
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.choices import FeatureKind
from rehue_shared.codec.huffman import BAND, Table, windows_of
from rehue_shared.errors import MessageError
from rehue_shared.features import DESCRIPTOR_LENGTHS
from rehue_shared.records import record
from rehue_shared.wire.reader import Reader

COEFFICIENTS = 32  # more tell features apart a little better, for about a bit each
SHIPPED_CODEC = Path(__file__).with_name("sift.codec")
_MAGIC, _VERSION = b"RHC", 1
_KINDS = (FeatureKind.SIFT, FeatureKind.SURF)
_STEP = 0.175  # of the coefficients' root total variance: a finer step costs bits that more features would use better


@record
class Codec:
    """Turns descriptors into coefficients, in units of the quantizer's step, and those into bytes."""

    kind: FeatureKind
    mean: Floats
    """(descriptor length,) float32."""
    basis: Floats
    """(descriptor length, COEFFICIENTS) float32: the principal axes, divided by the step."""
    tables: tuple[Table, ...]

    @classmethod
    def fit(cls, descriptors: Floats, kind: FeatureKind) -> "Codec":
        """Learn a codec from (n, descriptor length) sample descriptors."""
        variances, axes = np.linalg.eigh(np.cov(descriptors, rowvar=False))
        variances, axes = variances[::-1][:COEFFICIENTS], axes[:, ::-1][:, :COEFFICIENTS]
        mean = descriptors.mean(axis=0, dtype=np.float64).astype(np.float32)
        basis = (axes / (_STEP * np.sqrt(variances.sum()))).astype(np.float32, order="C")
        levels = np.rint((descriptors - mean) @ basis).astype(np.int64)
        return cls(kind, mean, basis, tuple(map(Table.fit, np.hsplit(levels, COEFFICIENTS // BAND))))

    def transform(self, descriptors: Floats) -> Floats:
        """Return the (n, COEFFICIENTS) float32 coefficients of descriptors, not yet rounded."""
        return np.asarray((descriptors - self.mean) @ self.basis)

    def encode(self, coefficients: Floats) -> bytes:
        """Round coefficients and code them, band after band."""
        bands = np.hsplit(np.rint(coefficients).astype(np.int64), len(self.tables))
        return b"".join(table.encode(band) for table, band in zip(self.tables, bands, strict=True))

    def decode(self, data: bytes, count: int) -> Floats:
        """Return the (count, COEFFICIENTS) float32 coefficients that `data` holds, with nothing to spare."""
        windows = windows_of(data[: count * COEFFICIENTS * 2])  # a pair takes four bytes at most
        offset, bands = 0, []
        for table in self.tables:
            band, offset = table.decode(windows, offset, count)
            bands.append(band)
        if offset != len(data):
            raise MessageError(f"The descriptors should take {offset} bytes, and there are {len(data)}.")
        return np.concatenate(bands, axis=1, dtype=np.float32)

    @cached_property
    def fingerprint(self) -> str:
        """Eight hex digits that tell this codec from others."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:8]

    def to_bytes(self) -> bytes:
        """Write the codec as docs/internals/wire-match.md describes."""
        header = _MAGIC + struct.pack("<BB", _VERSION, _KINDS.index(self.kind))
        transform = self.mean.astype("<f4").tobytes() + self.basis.astype("<f4").tobytes()
        return header + transform + b"".join(table.to_bytes() for table in self.tables)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Codec":
        """Read a codec from anywhere, or raise `MessageError`."""
        reader = Reader(data, "codec")
        reader.open(_MAGIC, _VERSION)
        (number,) = reader.unpack("B")
        reader.require(number < len(_KINDS), "its kind of feature is unknown")
        length = DESCRIPTOR_LENGTHS[_KINDS[number]]
        mean, basis = reader.array("<f4", length), reader.array("<f4", length, COEFFICIENTS)
        reader.require((np.abs(mean) <= 1).all() and (np.abs(basis) <= 1e6).all(), "its transform is out of range")
        tables = tuple(Table.read(reader) for _ in range(COEFFICIENTS // BAND))
        reader.close()
        return cls(_KINDS[number], mean, basis, tables)


@cache
def default_codec() -> Codec:
    """Return the SIFT codec that ships with rehue, which a library uses until it is retrained."""
    return Codec.from_bytes(SHIPPED_CODEC.read_bytes())
