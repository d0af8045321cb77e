"""The restoration paper's linear and piecewise linear color mismatch functions.

Equation numbers are the paper's. docs/restore.md lists the choices made in reading it.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from rehue.fitting.geometry import project
from rehue.fitting.lattice import Lattice, Sampled
from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.choices import Space
from rehue_shared.color import from_lab, lab_of_light, to_floats, to_linear
from rehue_shared.correction import Correction, Painter, Value

PATCH_SAMPLES = 12  # along each side of a patch
MAX_ROUNDS = 50  # of k-means, which settles in far fewer
MAX_COEFFICIENT = 1e4

_Number = Annotated[float, Field(ge=-MAX_COEFFICIENT, le=MAX_COEFFICIENT)]
_Plane = tuple[_Number, _Number, _Number]


class Piece(Value):
    """One linear model, eq. 3. Places are measured from the photo's center, in half its longer side."""

    centroid: tuple[_Number, _Number]
    planes: tuple[_Plane, _Plane, _Plane]
    """(a, b, c) for each channel."""


class MismatchCorrection(Correction):
    """Subtracts the color mismatch function from the whole photo, eq. 2. The linear model has one piece."""

    kind: Literal["mismatch"] = "mismatch"
    space: Space
    pieces: tuple[Piece, ...] = Field(min_length=1, max_length=64)
    colorize: bool = False

    @property
    def colorizes(self) -> bool:
        return self.colorize

    def mismatch(self, x: Floats, y: Floats) -> Floats:
        """Return the (..., 3) mismatch at centered places, with the pieces merged by inverse distance: eq. 8."""
        x, y = np.broadcast_arrays(x, y)
        centroids = np.array([piece.centroid for piece in self.pieces], x.dtype)
        planes = np.array([piece.planes for piece in self.pieces], x.dtype)
        nearness = 1 / (np.hypot(x[..., None] - centroids[:, 0], y[..., None] - centroids[:, 1]) + 1e-9)
        shares = nearness / nearness.sum(axis=-1, keepdims=True)
        a, b, c = (shares @ planes[:, :, k] for k in range(3))
        return np.asarray(a * x[..., None] + b * y[..., None] + c)

    def painter(self, width: int, height: int) -> Painter:
        lattice = Lattice(width, height)
        field = Sampled(lattice, self.mismatch(*centered(*lattice.places, width, height)))

        def paint(strip: Floats, top: int) -> Floats:
            mismatch = field.spread(*lattice.between(top, len(strip)), slice(None), width)
            if self.space is Space.LAB:
                return from_lab(lab_of_light(strip) - mismatch)
            strip -= mismatch
            return strip

        return Painter(paint, to_linear if self.space is Space.LAB else None)

    def overall(self) -> "MismatchCorrection":
        """The constant shift that holds amid the keypoints."""
        x, y = np.mean([piece.centroid for piece in self.pieces], axis=0)
        planes = np.column_stack([np.zeros((3, 2)), self.mismatch(x, y)])
        return self.model_copy(update={"pieces": (_piece(np.zeros(2), planes.T),)})


def centered(x: Floats, y: Floats, width: int, height: int) -> tuple[Floats, Floats]:
    """Turn fractions of the photo into places of about unit size, on which eq. 6's penalty has a grip."""
    return (2 * x - 1) * (width / max(width, height)), (2 * y - 1) * (height / max(width, height))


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
    return [_piece(places.mean(axis=0), _least_squares(places, differences))]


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
        pieces.append(_piece(places[members].mean(axis=0), overall + update))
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


def _piece(centroid: Floats, coefficients: Floats) -> Piece:
    planes = coefficients.T.clip(-MAX_COEFFICIENT, MAX_COEFFICIENT)
    return Piece(centroid=centroid.astype(float).round(5).tolist(), planes=planes.astype(float).round(5).tolist())
