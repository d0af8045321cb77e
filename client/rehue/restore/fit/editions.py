"""Take out of a reference what the photographed edition prints otherwise: a band, a title, a panel of another color.

These are too large, or too fine, to stand out as marks. A response would learn their color, and the fields would bend
to their shape. So they are sought with a rigid model that can do neither.
"""

from dataclasses import replace

import cv2
import numpy as np

from rehue.restore.fit.marks import magnitude
from rehue.restore.fit.view import ObjectView
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.color import luma
from rehue_shared.geometry import centers
from rehue_shared.quantiles import median, quantile

ROUNDS = 6  # of reweighting
OUTLYING = 1.5  # in median errors: cells past this soon lose their weight
OTHER_INK = 0.06  # the least error that counts: a camera gets an ink this wrong
STANDS_OUT = 2.5  # and the least in median errors
WEIGHT = 0.3  # of the cells that are replaced, whose colors are only the rigid model's guess

OTHER_CHROMA = 0.07  # the least chroma of another ink: what is duller may be a finger or a shadow
SAME_HUE = 0.5  # the cosine between two chromas, which glare and a dull camera shorten and do not turn
LETTERING = 0.08  # the contrast of print, as a deviation of brightness within REACH
REACH = 1.5  # in cells
HAZE = 0.1  # by how much glare is brighter than anything that the reference has nearby
UNRELATED = 0.4  # the correlation that glare leaves of the print under it
RIM = 2  # in cells: what differs this near the border is a case, a sleeve or the scan's margin
SMALLEST_TITLE = 0.05  # the share of the object under which other print is left to be found as a mark

SMALLEST = 0.03  # the same for a panel
EVEN = 0.4  # how much a panel's error may vary, as a share of it
NEUTRAL = 0.85  # the share of an error that is brightness, from which light may have caused it
# The least share of its box that a panel fills, and the most of its error that is left two cells outside it.
COLORED, LIKE_LIGHT = (0.7, 0.3), (0.85, 0.15)

_BLOCK = np.ones((3, 3), np.uint8)


def as_photographed(view: ObjectView) -> tuple[ObjectView, Mask]:
    """Return the view with the photo's own colors, in the reference's light, where the print differs, and where."""
    predicted, counted = _rigid_fit(view), view.weight >= view.weight.max() / 2
    residual = predicted - view.reference
    errors = magnitude(residual)
    least = max(OTHER_INK, STANDS_OUT * float(median(errors[counted])))
    counted[:RIM] = counted[-RIM:] = counted[:, :RIM] = counted[:, -RIM:] = False
    printed = (errors > least) & counted & (_other_hue(predicted, view.reference) | _other_detail(predicted, view))
    # Strokes join into words, and lone cells along the picture's own edges drop out.
    words = cv2.dilate((cv2.blur(printed.astype(np.float32), (5, 5)) > 0.2).astype(np.uint8), _BLOCK)
    # Once one word shows that this is another edition, single letters count too.
    letters = cv2.dilate(printed.astype(np.uint8), _BLOCK, iterations=2) > 0
    differing = letters & bool(_large(words, SMALLEST_TITLE))

    calm = cv2.medianBlur(residual, 3)
    odd = ((magnitude(calm) > least) & view.shown).astype(np.uint8)
    for patch in _large(cv2.morphologyEx(odd, cv2.MORPH_OPEN, _BLOCK), SMALLEST):
        if panel := _panel(calm, patch):
            differing[panel] = True
    if not differing.any():
        return view, differing
    reference = np.where(differing[..., None], predicted.clip(0, 1), view.reference)
    return replace(
        view, reference=reference, weight=view.weight * np.where(differing, np.float32(WEIGHT), 1)
    ), differing


def _large(cells: Bytes, share: float) -> list[Mask]:
    """The connected groups of cells that cover at least this share of all."""
    labels = cv2.connectedComponents(cells)[1]
    return [labels == label for label in np.flatnonzero(np.bincount(labels.ravel()) >= share * cells.size) if label]


def _rigid_fit(view: ObjectView) -> Floats:
    """Map the photo to the reference by a gain and an offset for each channel, contrast, saturation and a tilt.

    The fit leans on the cells where both have the same detail, since a plain panel proves nothing.
    """
    seen, reference = view.seen, view.reference
    x, y = np.split(centers(*view.weight.shape[::-1]).astype(np.float32) - 0.5, 2, axis=2)
    ones = np.ones_like(seen)
    own = [term * channel for term in (seen, ones) for channel in np.eye(3, dtype=np.float32)]
    terms = np.stack([*own, seen**2, luma(seen)[..., None] * ones, x * seen, y * seen, x * ones, y * ones]).reshape(
        12, -1
    )
    amount, agrees = view.detail
    weight, counted = view.weight * (amount * agrees + 0.1), view.weight >= view.weight.max() / 2

    ratios = (reference + 0.05) / (seen + 0.05)
    predicted = (seen + 0.05) * np.quantile(ratios, 0.5, axis=(0, 1), weights=weight, method="inverted_cdf") - 0.05
    for _ in range(ROUNDS):
        errors = magnitude(cv2.GaussianBlur(predicted - reference, (3, 3), 0.7))
        robust = weight / (1 + (errors / (OUTLYING * max(float(median(errors[counted])), 0.01))) ** 2) ** 2
        weighted = terms * robust.repeat(3)
        solution = np.linalg.solve(weighted @ terms.T + 1e-5 * robust.sum() * np.eye(12), weighted @ reference.ravel())
        predicted = (solution.astype(np.float32) @ terms).reshape(seen.shape)
    return np.asarray(predicted)


def _other_hue(predicted: Floats, reference: Floats) -> Mask:
    ours, theirs = (colors - colors.mean(axis=2, keepdims=True) for colors in (predicted, reference))
    turned = (ours * theirs).mean(axis=2) < SAME_HUE * magnitude(ours) * magnitude(theirs)
    darker = (reference - predicted).max(axis=2) > OTHER_INK  # in some channel, which no glare can be
    return np.asarray(turned & darker & (magnitude(ours) > OTHER_CHROMA))


def _other_detail(predicted: Floats, view: ObjectView) -> Mask:
    """Where either picture has strong detail that the other lacks, unless glare could have done it."""

    def nearby(values: Floats | Mask) -> Floats:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), REACH)

    ours, theirs = luma(predicted), luma(view.reference)
    # Glare outshines the ground around it, and missing letters do not.
    hazy = nearby(ours - cv2.dilate(theirs, np.ones((5, 5), np.uint8)) > HAZE) > 0.1
    ours, theirs = ours - nearby(ours), theirs - nearby(theirs)
    variances = nearby(ours**2), nearby(theirs**2)
    unrelated = nearby(ours * theirs) < UNRELATED * np.sqrt(variances[0] * variances[1] + 1e-10)
    return np.asarray(unrelated & (np.maximum(*variances) > LETTERING**2) & ~hazy)


def _panel(residual: Floats, patch: Mask) -> tuple[slice, slice] | None:
    """The rectangle within a patch that is off by one color all over, and no longer just outside. Else None."""
    color = median(residual[patch])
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
    abrupt = around.any() and quantile(share[around], 0.75) < left_over
    return grown(1) if abrupt and alike[grown(0)].mean() >= filled else None
