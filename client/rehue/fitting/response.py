"""A change of color that a camera could have caused: a rising curve on each channel, then a matrix."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Self

import cv2
import numpy as np
from pydantic import Field

from rehue_shared.arrays import Floats
from rehue_shared.correction import Value

MAX_ENTRY = 32
FLATTEST = 0.05  # how near a curve's handles may come to 0 and 1, where it would have no slope left
ROUNDS = 3  # of fitting the matrix and the curves in turn
STRAIGHTEN = 2e-5  # draws the curves toward straight lines where the colors at hand leave them open

_Handle = Annotated[float, Field(ge=0, le=1)]
_Entry = Annotated[float, Field(ge=-MAX_ENTRY, le=MAX_ENTRY)]
_Curve = tuple[_Handle, _Handle]
_Row = tuple[_Entry, _Entry, _Entry, _Entry]
_STRAIGHT = np.repeat([1 / 3, 2 / 3], 3)
_CHANNELS = np.tile(np.arange(3), 2)  # of each of the six handles


class Response(Value):
    """The curves are cubic Béziers from 0 to 1. With both handles in 0..1, they cannot fall."""

    curves: tuple[_Curve, _Curve, _Curve]
    matrix: tuple[_Row, _Row, _Row]
    """For each output channel: the shares of red, green and blue, and an offset."""

    @classmethod
    def of(cls, bends: Floats, matrix: Floats) -> Self:
        """Round six departures from straight curves and a (4, 3) matrix."""
        curves = (bends + _STRAIGHT).reshape(2, 3).T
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
        bends = np.transpose(self.curves).ravel() - _STRAIGHT
        return np.asarray(terms @ (_curving(bends) @ np.transpose(self.matrix)).astype(np.float32))


def terms_of(colors: Floats) -> Floats:
    """Expand (..., 3) colors into the (..., 10) terms in which a response is linear.

    A cell's mean terms give the mean of its pixels' responses, which the response to its mean color is not.
    """
    hump = 3 * colors * (1 - colors)
    return np.concatenate([colors, hump * (1 - colors), hump * colors, np.ones_like(colors[..., :1])], axis=-1)


def fit_response(terms: Floats, target: Floats, weight: Floats, *, caution: float) -> Response:
    """Fit (..., 10) terms to (..., 3) colors, with (...) weights.

    Colors that the object lacks, such as a sticker's, must come out sanely too. So the whole color cube takes part with
    the weight `caution`, and asks for no more than the change in mean and contrast that the object needs.
    """
    terms, target = terms.reshape(-1, 10).astype(float), target.reshape(-1, 3).astype(float)
    weight = weight.ravel() / weight.sum(dtype=float)
    cube = _cube()
    (mean, spread), (wanted_mean, wanted_spread) = _moments(terms[:, :3], weight), _moments(target, weight)
    terms = np.vstack([terms, cube])
    target = np.vstack([target, (cube[:, :3] - mean) * wanted_spread / spread + wanted_mean])
    weighted = terms.T * np.append(weight, np.full(len(cube), caution / len(cube)))
    gram, pull = weighted @ terms, weighted @ target

    def best_matrix(bends: Floats) -> Floats:
        curving = _curving(bends)
        return np.linalg.solve(curving.T @ gram @ curving, curving.T @ pull)

    bends = np.zeros(6)
    for _ in range(ROUNDS):
        bends = _better_bends(gram, pull, bends, best_matrix(bends))
    return Response.of(bends, best_matrix(bends))


@cache
def _cube() -> Floats:
    """The terms of 125 colors that span sRGB evenly."""
    return terms_of(np.indices((5, 5, 5)).reshape(3, -1).T / 4)


def _moments(colors: Floats, weight: Floats) -> tuple[Floats, float]:
    mean = weight @ colors
    return mean, float(np.sqrt((weight @ (colors - mean) ** 2).sum() + 1e-4))


def _curving(bends: Floats) -> Floats:
    """The (10, 4) matrix from terms to the three curved channels and 1."""
    curving = np.zeros((10, 4))
    curving[[0, 1, 2, 9], [0, 1, 2, 3]] = 1
    curving[np.arange(3, 9), _CHANNELS] = bends
    return curving


def _better_bends(gram: Floats, pull: Floats, bends: Floats, matrix: Floats) -> Floats:
    """One Gauss-Newton step on the curves, allowing for how the matrix will follow."""
    curving = _curving(bends)
    unexplained = gram - gram @ curving @ np.linalg.solve(curving.T @ gram @ curving, curving.T @ gram)
    mixes = matrix[_CHANNELS]
    normal = unexplained[3:9, 3:9] * (mixes @ mixes.T) + STRAIGHTEN * np.eye(6)
    downhill = ((pull - gram @ curving @ matrix)[3:9] * mixes).sum(axis=1) - STRAIGHTEN * bends
    return np.asarray(
        np.clip(_STRAIGHT + bends + np.linalg.solve(normal, downhill), FLATTEST, 1 - FLATTEST) - _STRAIGHT
    )
