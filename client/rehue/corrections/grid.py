"""A smooth field over an object, as the control points of a cubic B-spline."""

from base64 import b64decode, b64encode
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from rehue_shared.arrays import Floats
from rehue_shared.value import Value

LIMIT = 16  # no light asks for more
MAX_SIDE = 128
STEADY = 0.005  # keeps the outermost control points, which the cells barely reach, from swinging


def spline_basis(cells: int, controls: int) -> Floats:
    """The (cells, controls) weights of four or more control points at the centers of a row of cells."""
    places = (np.arange(cells) + 0.5) / cells * (controls - 3) + 1
    distance = np.abs(places[:, None] - np.arange(controls))
    return np.asarray((np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6, np.float32)


def evaluate(controls: Floats, rows: int, columns: int) -> Floats:
    """Turn (m, n, channels) control points into a (rows, columns, channels) field."""
    down, across = spline_basis(rows, controls.shape[0]), spline_basis(columns, controls.shape[1])
    return np.ascontiguousarray(np.moveaxis(down @ np.moveaxis(controls, 2, 0) @ across.T, 0, 2), np.float32)


def nearest_controls(field: Floats, shape: tuple[int, ...]) -> Floats:
    """Invert `evaluate` as nearly as a grid of this shape allows."""

    def inverse(cells: int, controls: int) -> Floats:
        basis, bend = spline_basis(cells, controls), np.diff(np.eye(controls), 2, axis=0)
        return np.asarray(np.linalg.solve(basis.T @ basis + STEADY * bend.T @ bend, basis.T))

    down, across = inverse(field.shape[0], shape[0]), inverse(field.shape[1], shape[1])
    return np.asarray(np.moveaxis(down @ np.moveaxis(field, 2, 0) @ across.T, 0, 2))


class Grid(Value):
    """Control points, a byte each, from `low` (0) to `high` (255)."""

    rows: int = Field(ge=4, le=MAX_SIDE)
    columns: int = Field(ge=4, le=MAX_SIDE)
    channels: Literal[1, 3]
    low: float = Field(ge=-LIMIT, le=LIMIT)
    high: float = Field(ge=-LIMIT, le=LIMIT)
    base64: str = Field(max_length=4 * MAX_SIDE**2)

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if len(b64decode(self.base64, validate=True)) != self.rows * self.columns * self.channels:
            raise ValueError("the data does not fill the grid")
        return self

    @classmethod
    def of(cls, controls: Floats) -> Self:
        """Quantize (rows, columns, channels) control points."""
        low, high = (round(float(np.clip(end, -LIMIT, LIMIT)), 4) for end in (controls.min(), controls.max()))
        levels = np.rint(np.clip((controls - low) / max(high - low, 1e-6), 0, 1) * 255).astype(np.uint8)
        shape = dict(zip(("rows", "columns", "channels"), controls.shape, strict=True))
        return cls(**shape, low=low, high=high, base64=b64encode(levels.tobytes()).decode())

    def field(self, rows: int, columns: int) -> Floats:
        """Return the (rows, columns, channels) values at the centers of that many cells."""
        levels = np.frombuffer(b64decode(self.base64), np.uint8).reshape(self.rows, self.columns, self.channels)
        return evaluate(self.low + levels * np.float32((self.high - self.low) / 255), rows, columns)
