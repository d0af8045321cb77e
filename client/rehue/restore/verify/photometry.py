"""What the photo would show if it showed a reference: a rough model of light and camera, for judging differences."""

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.geometry import centers
from rehue_shared.records import record

OUTLYING = 0.06  # the error at which a cell has half its say
_REGULARIZATION = np.diag([1e-3, 1e-3, 0.05, 0.05, 0.05])  # a plain gain and offset where little is known


@record
class Photometry:
    """For each channel a parabola, whose gain changes evenly across the object."""

    coefficients: Floats
    """(3, 5)."""

    @classmethod
    def fit(cls, seen: Floats, wanted: Floats, weight: Floats) -> "Photometry":
        """Fit the photo's (rows, columns, 3) cells to the swatch's, robustly."""
        terms = _terms(wanted, centers(*weight.shape[::-1]))
        observed, prior = seen.reshape(-1, 3).T[..., None], weight.reshape(1, -1, 1)
        irls_weight = prior
        for _ in range(3):
            weighted = (terms * irls_weight).transpose(0, 2, 1)
            coefficients = np.linalg.solve(weighted @ terms + _REGULARIZATION, weighted @ observed)
            irls_weight = prior / (1 + ((observed - terms @ coefficients) / OUTLYING) ** 2)
        return cls(coefficients[..., 0])

    def predict(self, wanted: Floats, places: Floats) -> Floats:
        """Return what the photo shows of (..., 3) colors at (..., 2) places, in fractions of the object."""
        predicted = (_terms(wanted, places) @ self.coefficients[..., None])[..., 0]
        return np.ascontiguousarray(predicted.T, np.float32).reshape(wanted.shape)


def _terms(colors: Floats, places: Floats) -> Floats:
    values, (x, y) = colors.reshape(-1, 3).T, places.reshape(-1, 2).T - 0.5
    return np.stack([np.ones_like(values), values, values * values, values * x, values * y], axis=-1)
