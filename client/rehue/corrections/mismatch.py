"""The restoration paper's color mismatch function, linear or piecewise. Equation numbers are the paper's."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from rehue.corrections.base import Correction, Painter, Patch
from rehue.corrections.lattice import Lattice, Sampled
from rehue_shared.arrays import Floats
from rehue_shared.choices import Space
from rehue_shared.color import from_lab, lab_of_light, to_linear
from rehue_shared.limits import MAX_OBJECTS
from rehue_shared.value import Value

MAX_COEFFICIENT = 1e4
_Number = Annotated[float, Field(ge=-MAX_COEFFICIENT, le=MAX_COEFFICIENT)]
_Plane = tuple[_Number, _Number, _Number]


class Piece(Value):
    """One linear model, eq. 3. Places are measured from the photo's center, in half its longer side."""

    centroid: tuple[_Number, _Number]
    planes: tuple[_Plane, _Plane, _Plane]
    """(a, b, c) for each channel."""

    @classmethod
    def of(cls, centroid: Floats, coefficients: Floats) -> Self:
        """Round a place and (3, 3) coefficients, a column for each channel."""
        planes = coefficients.T.clip(-MAX_COEFFICIENT, MAX_COEFFICIENT)
        return cls(centroid=centroid.astype(float).round(5).tolist(), planes=planes.astype(float).round(5).tolist())


class MismatchCorrection(Correction):
    """Subtracts the color mismatch function from the whole photo, eq. 2. The linear model has one piece."""

    kind: Literal["mismatch"] = "mismatch"
    space: Space
    pieces: tuple[Piece, ...] = Field(min_length=1, max_length=4 * MAX_OBJECTS)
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

        everywhere = Patch(paint, slice(0, height), slice(0, width))
        return Painter(curves=to_linear if self.space is Space.LAB else None, local=everywhere)

    def overall(self) -> "MismatchCorrection":
        """The constant shift that holds amid the keypoints."""
        x, y = np.mean([piece.centroid for piece in self.pieces], axis=0)
        planes = np.column_stack([np.zeros((3, 2)), self.mismatch(x, y)])
        return self.model_copy(update={"pieces": (Piece.of(np.zeros(2), planes.T),)})


def centered(x: Floats, y: Floats, width: int, height: int) -> tuple[Floats, Floats]:
    """Turn fractions of the photo into places of about unit size, on which eq. 6's penalty has a grip."""
    return (2 * x - 1) * (width / max(width, height)), (2 * y - 1) * (height / max(width, height))
