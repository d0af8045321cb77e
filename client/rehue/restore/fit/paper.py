"""Fit the restoration paper's linear and piecewise linear color mismatch functions.

Equation numbers are the paper's. docs/internals/restoring.md lists the choices made in reading it.
"""

import numpy as np

from rehue.corrections.mismatch import Piece
from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.color import to_floats
from rehue_shared.geometry import project

PATCH_SAMPLES = 12  # along each side of a patch
MAX_ROUNDS = 50  # of k-means, which settles in far fewer


def patch_means(pixels: Bytes, points: Floats, homography: Floats, size: tuple[float, float]) -> Floats:
    """The photo's mean colors around (n, 2) points, over what are patches of `size` in fractions of the reference."""
    steps = (np.arange(PATCH_SAMPLES) + 0.5) / PATCH_SAMPLES - 0.5
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * size
    patches = np.clip(project(np.linalg.inv(homography), points)[:, None] + offsets, 0, 1)
    extent = np.array(pixels.shape[1::-1])
    x, y = np.moveaxis(np.clip(project(homography, patches) * extent, 0, extent - 1).astype(int), -1, 0)
    return np.asarray(to_floats(pixels[y, x]).mean(axis=1))


def fit_linear(places: Floats, differences: Floats) -> list[Piece]:
    """Fit (n, 3) color differences at (n, 2) places by least squares: eq. 4 and 5."""
    return [Piece.of(places.mean(axis=0), _least_squares(places, differences))]


def fit_piecewise(places: Floats, differences: Floats, seeds: Floats) -> list[Piece]:
    """Cluster the places by k-means from (k, 2) seeds, and fit each cluster near the linear model: eq. 6 and 7."""
    overall = _least_squares(places, differences)
    labels = _cluster(places, seeds)
    pieces = []
    for label in np.unique(labels):
        members = labels == label
        design = _design(places[members])
        penalty = len(places) / len(design)
        update = np.linalg.solve(
            design.T @ design + penalty * np.eye(3), design.T @ (differences[members] - design @ overall)
        )
        pieces.append(Piece.of(places[members].mean(axis=0), overall + update))
    return pieces


def _design(places: Floats) -> Floats:
    return np.column_stack([places, np.ones(len(places))])


def _least_squares(places: Floats, differences: Floats) -> Floats:
    """Eq. 5. Keypoints that lie on one line, such as a title's, leave the slope across it at zero."""
    center = places.mean(axis=0)
    slopes = np.linalg.lstsq(places - center, differences - differences.mean(axis=0), rcond=0.05)[0]
    return np.vstack([slopes, differences.mean(axis=0) - center @ slopes])


def _cluster(places: Floats, seeds: Floats) -> Integers:
    """Lloyd's k-means. A seed that wins no place stays where it is."""
    centroids, labels = seeds.astype(float), np.full(len(places), -1)
    for _ in range(MAX_ROUNDS):
        previous, labels = labels, np.linalg.norm(places[:, None] - centroids, axis=2).argmin(axis=1)
        if (labels == previous).all():
            break
        for label in np.unique(labels):
            centroids[label] = places[labels == label].mean(axis=0)
    return labels
