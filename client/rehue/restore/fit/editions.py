"""Take out of a reference the panels that the photographed edition has in another color, such as a volume's band.

Such a panel is too large to stand out as a mark: a response would learn its color, and fields would bend to its shape.
So it is sought with a model that can do neither, and the reference is given the photo's own colors there.
"""

import cv2
import numpy as np

from rehue.restore.fit.marks import magnitude
from rehue_shared.arrays import Floats, Mask
from rehue_shared.color import luma
from rehue_shared.geometry import centers

ROUNDS = 6  # of reweighting
OUTLYING = 1.5  # in median errors: cells past this soon lose their weight
OTHER_INK = 0.06  # the least error of a panel: a camera gets an ink this wrong
STANDS_OUT = 2.5  # and the least in median errors
SMALLEST = 0.03  # the share of the object under which a panel is left to be found as a mark
EVEN = 0.4  # how much a panel's error may vary, as a share of it
NEUTRAL = 0.85  # the share of an error that is brightness, from which light may have caused it
# The least share of its box that a panel fills, and the most of its error that is left two cells outside it.
COLORED, LIKE_LIGHT = (0.7, 0.3), (0.85, 0.15)

_BLOCK = np.ones((3, 3), np.uint8)


def as_photographed(reference: Floats, seen: Floats, weight: Floats, detail: Floats) -> Floats:
    """Return the reference's (rows, columns, 3) cells, with the photo's in place of any panel that differs.

    `detail` says where both have the same detail. The fit starts from there, since a plain panel proves nothing.
    """
    predicted = _rigid_fit(seen, reference, weight, detail)
    residual = cv2.medianBlur(predicted - reference, 3)
    errors = magnitude(residual)
    odd = (errors > max(OTHER_INK, STANDS_OUT * np.median(errors[weight >= weight.max() / 2]))) & (weight > 1e-3)
    count, labels = cv2.connectedComponents(cv2.morphologyEx(odd.astype(np.uint8), cv2.MORPH_OPEN, _BLOCK))
    for patch in (labels == label for label in range(1, count)):
        if patch.mean() >= SMALLEST and (panel := _panel(residual, patch)):
            reference = reference.copy()
            reference[panel] = predicted[panel].clip(0, 1)
    return reference


def _rigid_fit(seen: Floats, reference: Floats, weight: Floats, detail: Floats) -> Floats:
    """Map the photo to the reference by a gain and an offset for each channel, contrast, saturation and a tilt."""
    x, y = np.split(centers(*weight.shape[::-1]).astype(np.float32) - 0.5, 2, axis=2)
    ones = np.ones_like(seen)
    own = [term * channel for term in (seen, ones) for channel in np.eye(3, dtype=np.float32)]
    terms = np.stack([*own, seen**2, luma(seen)[..., None] * ones, x * seen, y * seen, x * ones, y * ones]).reshape(
        12, -1
    )
    robust = weight * (detail**4 + 0.01)
    for _ in range(ROUNDS):
        weighted = terms * robust.repeat(3)
        solution = np.linalg.solve(weighted @ terms.T + 1e-5 * robust.sum() * np.eye(12), weighted @ reference.ravel())
        predicted = (solution.astype(np.float32) @ terms).reshape(seen.shape)
        errors = magnitude(cv2.GaussianBlur(predicted - reference, (3, 3), 0.7))
        usual = max(float(np.median(errors[weight >= weight.max() / 2])), 0.01)
        robust = weight * (detail**4 + 0.1) / (1 + (errors / (OUTLYING * usual)) ** 2) ** 2
    return predicted


def _panel(residual: Floats, patch: Mask) -> tuple[slice, slice] | None:
    """The rectangle within a patch that is off by one color all over, and no longer just outside. Else None."""
    color = np.median(residual[patch], axis=0)
    share = residual @ color / (color @ color)
    alike = patch & (magnitude(residual - color) < EVEN * magnitude(color))
    if alike.mean() < SMALLEST:
        return None
    rows, columns = (np.flatnonzero(counts >= counts.max() / 3) for counts in (alike.sum(axis=1), alike.sum(axis=0)))

    def grown(cells: int) -> tuple[slice, slice]:
        return np.s_[
            max(rows[0] - cells, 0) : rows[-1] + 1 + cells, max(columns[0] - cells, 0) : columns[-1] + 1 + cells
        ]

    around = np.zeros_like(patch)
    around[grown(2)], around[grown(1)] = True, False
    # Glare and shade change all channels alike, so a panel that is only lighter or darker needs a cleaner outline.
    filled, left_over = LIKE_LIGHT if abs(color.mean()) > NEUTRAL * magnitude(color) else COLORED
    abrupt = around.any() and np.quantile(share[around], 0.75) < left_over
    return grown(1) if abrupt and alike[grown(0)].mean() >= filled else None
