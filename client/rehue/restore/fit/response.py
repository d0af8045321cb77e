"""Fit a camera's response, its curves and matrix in turn, by weighted least squares."""

from functools import cache

import numpy as np

from rehue.corrections.response import HANDLE_CHANNELS, STRAIGHT, Response, curve_matrix, terms_of
from rehue_shared.arrays import Floats

FLATTEST = 0.05  # how near a curve's handles may come to 0 and 1, where it would have no slope left
ROUNDS = 3  # of fitting the matrix and the curves in turn
STRAIGHTEN = 2e-5  # draws the curves toward straight lines where the colors at hand leave them open


def fit_response(terms: Floats, target: Floats, weight: Floats, *, regularization: float) -> Response:
    """Fit (..., 10) terms to (..., 3) colors, with (...) weights.

    Colors that the object lacks, such as a sticker's, must come out sanely too. So the whole color cube takes part with
    the weight `regularization`, and asks for no more than the change in mean and contrast that the object needs.
    """
    terms, target = terms.reshape(-1, 10).astype(float), target.reshape(-1, 3).astype(float)
    weight = weight.ravel() / weight.sum(dtype=float)
    cube = _cube()
    (mean, spread), (wanted_mean, wanted_spread) = _moments(terms[:, :3], weight), _moments(target, weight)
    terms = np.vstack([terms, cube])
    target = np.vstack([target, (cube[:, :3] - mean) * wanted_spread / spread + wanted_mean])
    weighted = terms.T * np.append(weight, np.full(len(cube), regularization / len(cube)))
    gram, pull = weighted @ terms, weighted @ target

    def best_matrix(bends: Floats) -> Floats:
        curving = curve_matrix(bends)
        return np.linalg.solve(curving.T @ gram @ curving, curving.T @ pull)

    bends: Floats = np.zeros(6)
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


def _better_bends(gram: Floats, pull: Floats, bends: Floats, matrix: Floats) -> Floats:
    """One Gauss-Newton step on the curves, allowing for how the matrix will follow."""
    curving = curve_matrix(bends)
    unexplained = gram - gram @ curving @ np.linalg.solve(curving.T @ gram @ curving, curving.T @ gram)
    mixes = matrix[HANDLE_CHANNELS]
    normal = unexplained[3:9, 3:9] * (mixes @ mixes.T) + STRAIGHTEN * np.eye(6)
    downhill = ((pull - gram @ curving @ matrix)[3:9] * mixes).sum(axis=1) - STRAIGHTEN * bends
    return np.asarray(np.clip(STRAIGHT + bends + np.linalg.solve(normal, downhill), FLATTEST, 1 - FLATTEST) - STRAIGHT)
