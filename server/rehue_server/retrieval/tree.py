"""The vocabulary tree: nested k-means centers whose leaves are the visual words."""

import struct
from functools import cached_property

import numpy as np

from rehue_shared.arrays import Floats, Integers
from rehue_shared.codec.descriptors import COEFFICIENTS
from rehue_shared.records import record
from rehue_shared.wire.reader import Reader

_SUBSTEPS = 16  # coefficients lie within 8 steps of zero, so a signed byte holds 16ths of a step
_BATCH = 48  # features that descend together: the centers gathered for them still fit a core's cache


def to_substeps(coefficients: Floats) -> Integers:
    """Round coefficients to int8, far finer than they are sent."""
    return np.asarray(np.clip(np.rint(coefficients * _SUBSTEPS), -127, 127), np.int8)


def from_substeps(substeps: Integers) -> Floats:
    """Return the float32 coefficients that `to_substeps` rounded."""
    return np.multiply(substeps, np.float32(1 / _SUBSTEPS), dtype=np.float32)


@record
class Tree:
    """A full tree. Child c of node p is node p * branches + c of the next level."""

    levels: tuple[Integers, ...]
    """From the root down, the centers as (parents, branches, COEFFICIENTS) substeps."""

    @property
    def words(self) -> int:
        """The number of leaves."""
        return int(self.levels[-1].size // COEFFICIENTS)

    def centers(self, words: Integers) -> Floats:
        """Return the coefficients in the middle of each word, along a new last axis."""
        return from_substeps(self.levels[-1].reshape(-1, COEFFICIENTS).take(words, axis=0))

    def nearest(self, coefficients: Floats, *, count: int, beam: int) -> Integers:
        """Return the (n, at most count) nearest words, nearest first, following `beam` nodes down each level."""
        batches = (coefficients[start : start + _BATCH] for start in range(0, len(coefficients), _BATCH))
        return np.concatenate([self._descend(batch, count, beam) for batch in batches])

    def _descend(self, coefficients: Floats, count: int, beam: int) -> Integers:
        doubled = coefficients * np.float32(2 * _SUBSTEPS)
        rows = np.arange(len(coefficients))[:, None]
        nodes = np.zeros_like(rows)
        for level, norms in zip(self.levels, self._norms, strict=True):
            # Squared distances, less a constant for each row.
            if level is self.levels[0]:
                distances = norms - doubled @ self._top
            else:
                children = level.take(nodes, axis=0).reshape(len(nodes), -1, COEFFICIENTS).astype(np.float32)
                distances = norms.take(nodes, axis=0).reshape(len(nodes), -1) - np.matvec(children, doubled)
            best = _take_smallest(distances, count if level is self.levels[-1] else beam)
            parent, child = np.divmod(best, level.shape[1])
            nodes = nodes[rows, parent] * level.shape[1] + child
        return nodes

    @cached_property
    def _top(self) -> Floats:
        return np.ascontiguousarray(self.levels[0][0].T, np.float32)

    @cached_property
    def _norms(self) -> list[Floats]:
        return [np.einsum("pbc,pbc->pb", level, level, dtype=np.int32).astype(np.float32) for level in self.levels]

    def to_bytes(self) -> bytes:
        """Write the depth, the branches of each level, and the centers."""
        shape = struct.pack(f"<B{len(self.levels)}H", len(self.levels), *(level.shape[1] for level in self.levels))
        return shape + b"".join(level.tobytes() for level in self.levels)

    @classmethod
    def read(cls, reader: Reader) -> "Tree":
        """Read what `to_bytes` wrote."""
        (depth,) = reader.unpack("B")
        shape = reader.unpack(f"{depth}H")
        reader.require(depth > 0 and all(shape), "its tree is empty")
        levels, parents = [], 1
        for branches in shape:
            levels.append(reader.array("i1", parents, branches, COEFFICIENTS))
            parents *= branches
        return cls(tuple(levels))


def _take_smallest(distances: Floats, count: int) -> Integers:
    """Return the columns of each row's smallest values, and overwrite those. For a few, this outruns argpartition."""
    starts = np.arange(len(distances)) * distances.shape[1]
    columns = np.empty((min(count, distances.shape[1]), len(distances)), np.intp)
    for column in columns:
        distances.argmin(axis=1, out=column)
        distances.put(starts + column, np.inf)
    return columns.T
