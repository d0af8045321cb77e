"""Find the good photos that are most like a given one."""

import faiss
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.signature.descriptors import SIZES

NEIGHBORS = 100


def to_vectors(descriptors: Bytes) -> Floats:
    """Scale each of the four parts of (n, 680) descriptors to unit length, so that they have an equal say."""
    parts = np.split(descriptors.astype(np.float32), np.cumsum(SIZES)[:-1], axis=1)
    return np.hstack([part / np.linalg.norm(part, axis=1, keepdims=True).clip(1) for part in parts])


def nearest(queries: Floats, vectors: Floats, count: int = NEIGHBORS) -> Integers:
    """Return, for each query, the rows of its `count` nearest `vectors`, or of all if they are fewer. Nearest first."""
    rows: Integers = faiss.knn(queries, vectors, min(count, len(vectors)))[1]
    return rows
