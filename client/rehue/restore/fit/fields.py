"""Fit smooth fields over an object by penalized least squares."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rehue.corrections.grid import evaluate, spline_basis
from rehue_shared.arrays import Floats
from rehue_shared.records import record


@record
class Smoothness:
    """How freely a field may vary. The penalties are in cells' worth of squared error."""

    spans: int
    """Spline pieces along the side of a square object."""
    slope: float
    bend: float
    size: float = 0.002
    """For each cell: draws the field toward zero where nothing else decides it."""


@record
class Fitted:
    """One field."""

    controls: Floats
    """(m, n, 1)."""
    values: Floats
    """(rows, columns, 1)."""


def fit_fields(terms: Sequence[tuple[Floats, Smoothness]], residual: Floats, weight: Floats) -> list[Fitted]:
    """Find a scalar field for each (effect, smoothness) such that the sum of field × effect is nearest to `residual`.

    Effects and residual are (rows, columns, 3), and `weight` is (rows, columns).
    """
    rows, columns = weight.shape
    effects = [effect for effect, _ in terms]
    downs, acrosses, penalties = zip(*(_design(rows, columns, smoothness) for _, smoothness in terms), strict=True)
    ends = np.cumsum([len(penalty) for penalty in penalties])
    spans = [slice(end - len(penalty), end) for end, penalty in zip(ends, penalties, strict=True)]
    normal, pull = np.empty((ends[-1], ends[-1])), np.empty(ends[-1])

    def weighted_dot(first: Floats, second: Floats) -> Floats:
        return np.asarray(weight * ((first * second) @ np.ones(3, np.float32)))

    for i, span in enumerate(spans):
        pull[span] = (downs[i].T @ weighted_dot(effects[i], residual) @ acrosses[i]).ravel()
        for j in range(i + 1):
            block = _gram(weighted_dot(effects[i], effects[j]), downs[i], acrosses[i], downs[j], acrosses[j])
            normal[span, spans[j]], normal[spans[j], span] = block, block.T
        normal[span, span] += penalties[i]
    solution = np.linalg.solve(normal, pull).astype(np.float32)
    grids = [solution[span].reshape(down.shape[1], -1, 1) for span, down in zip(spans, downs, strict=True)]
    return [Fitted(grid, evaluate(grid, rows, columns)) for grid in grids]


def _gram(weight: Floats, down: Floats, across: Floats, other_down: Floats, other_across: Floats) -> Floats:
    """The weighted inner products of two grids' basis functions. They are separable, which saves a factor of 100."""
    vertical = (down[:, :, None] * other_down[:, None]).reshape(len(down), -1)
    horizontal = (across[:, :, None] * other_across[:, None]).reshape(len(across), -1)
    products = (vertical.T @ weight @ horizontal).reshape(down.shape[1], other_down.shape[1], across.shape[1], -1)
    return np.asarray(products.transpose(0, 2, 1, 3).reshape(down.shape[1] * across.shape[1], -1))


@lru_cache(maxsize=16)
def _design(rows: int, columns: int, smoothness: Smoothness) -> tuple[Floats, Floats, Floats]:
    """A field's bases down and across, and the penalty on its control points."""
    stretch = np.sqrt(columns / rows)
    m, n = (3 + max(1, round(smoothness.spans * factor)) for factor in (1 / stretch, stretch))

    def along(controls: int) -> Floats:
        slope, bend = (np.diff(np.eye(controls), order, axis=0) for order in (1, 2))
        return np.asarray(smoothness.slope * slope.T @ slope + smoothness.bend * bend.T @ bend)

    penalty = np.kron(along(m), np.eye(n)) + np.kron(np.eye(m), along(n))
    penalty += smoothness.size * rows * columns / (m * n) * np.eye(m * n)
    return spline_basis(rows, m), spline_basis(columns, n), penalty
