"""A change of color that a camera could have caused: a rising curve on each channel, then a matrix."""

from collections.abc import Callable
from typing import Annotated, Self

import cv2
import numpy as np
from pydantic import Field

from rehue_shared.arrays import Floats
from rehue_shared.value import Value

MAX_ENTRY = 32
_Handle = Annotated[float, Field(ge=0, le=1)]
_Entry = Annotated[float, Field(ge=-MAX_ENTRY, le=MAX_ENTRY)]
_Curve = tuple[_Handle, _Handle]
_Row = tuple[_Entry, _Entry, _Entry, _Entry]
STRAIGHT = np.repeat([1 / 3, 2 / 3], 3)
HANDLE_CHANNELS = np.tile(np.arange(3), 2)  # of each of the six handles


class Response(Value):
    """The curves are cubic Béziers from 0 to 1. With both handles in 0..1, they cannot fall."""

    curves: tuple[_Curve, _Curve, _Curve]
    matrix: tuple[_Row, _Row, _Row]
    """For each output channel: the shares of red, green and blue, and an offset."""

    @classmethod
    def of(cls, bends: Floats, matrix: Floats) -> Self:
        """Round six departures from straight curves and a (4, 3) matrix."""
        curves = (bends + STRAIGHT).reshape(2, 3).T
        return cls(curves=curves.round(4).tolist(), matrix=matrix.T.clip(-MAX_ENTRY, MAX_ENTRY).round(4).tolist())

    def prepare(self, width: int) -> Callable[[Floats], Floats]:
        """Return a function from float32 (rows, at most `width`, 3) colors in 0..1 to new ones."""
        first, second = 3 * np.array(self.curves, np.float32).T
        # Coefficients as long as a row let NumPy run along it, instead of three values at a time.
        coefficients = np.tile([1 + first - second, second - 2 * first, first], width)
        matrix = np.array(self.matrix, np.float32)

        def apply(colors: Floats) -> Floats:
            flat = colors.reshape(len(colors), -1)
            cubic, square, linear = coefficients[:, : flat.shape[1]]
            curved = flat * cubic
            curved += square
            curved *= flat
            curved += linear
            curved *= flat
            return cv2.transform(curved.reshape(colors.shape), matrix)

        return apply

    def apply_to_terms(self, terms: Floats) -> Floats:
        """Return the (..., 3) colors for (..., 10) terms."""
        bends = np.transpose(self.curves).ravel() - STRAIGHT
        return np.asarray(terms @ (curve_matrix(bends) @ np.transpose(self.matrix)).astype(np.float32))


def terms_of(colors: Floats) -> Floats:
    """Expand (..., 3) colors into the (..., 10) terms in which a response is linear.

    A cell's mean terms give the mean of its pixels' responses, which the response to its mean color is not.
    """
    hump = 3 * colors * (1 - colors)
    return np.concatenate([colors, hump * (1 - colors), hump * colors, np.ones_like(colors[..., :1])], axis=-1)


def curve_matrix(bends: Floats) -> Floats:
    """The (10, 4) matrix from terms to the three curved channels and 1."""
    curving = np.zeros((10, 4))
    curving[[0, 1, 2, 9], [0, 1, 2, 3]] = 1
    curving[np.arange(3, 9), HANDLE_CHANNELS] = bends
    return curving
