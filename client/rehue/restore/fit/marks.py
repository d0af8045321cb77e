"""Tell what is on the object (stickers, stains, thumbs) from what the light did to it.

The reference is fitted to the photo here, not the photo to the reference. That way round, a sticker's odd color has
no term of its own to hide behind, and what is left over is the mark as the photo shows it.
"""

import cv2
import numpy as np

from rehue.corrections.response import terms_of
from rehue.restore.fit.fields import Smoothness, fit_fields
from rehue.restore.fit.response import fit_response
from rehue.restore.verify.identity import convex_hull
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.quantiles import median
from rehue_shared.records import record

STIFF = Smoothness(spans=3, slope=0.15, bend=0.5)  # too stiff to bend around a mark, and so around glare too
ROUNDS = 6  # with fewer, some of the light is left over and taken for marks
BLUR = 0.7  # in cells; calms the error along the picture's own edges
QUIETEST = 0.008  # the least that counts as the usual error, however well the rest fits
TRUSTED = 2.0  # in usual errors: cells past this soon lose their say in the fit
STANDS_OUT = 2.5  # in usual errors: lower keeps fainter marks, and leaves more glare and shadow in place
TINT = 0.8  # the most color that glare adds, as a share of the brightness that it adds
STAIN_BLUR = 1.5  # in cells: wider finds fainter stains, and misses smaller ones
STEEP = 0.4  # a bright patch is a mark if most of its rim rises by this share of its height within two cells
LEVELS = (0.07, 0.11, 0.16, 0.24, 0.34, 0.46)  # heights at which patches are cut, to free a sticker from glare
STEEP_IN_GLARE = 0.56  # more than STEEP, since glare too is steeper halfway up than at its foot
CONVEX = 0.85  # the share of its convex hull that a sticker or a label fills
RAGGED = 1.6  # how much steeper a patch must be if it fills less, as reflections in a wrinkled sleeve do
RIPPLE_SIZE = 1.6  # in cells: glare finer than this stays, since only a loss of contrast could take it away

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_BLOCK = np.ones((3, 3), np.uint8)
_MEAN = np.full(3, 1 / 3, np.float32)


@record
class Marks:
    """What the photo shows that neither the reference nor the light explains."""

    where: Mask
    """(rows, columns)."""
    difference: Floats
    """(rows, columns, 3): what marks and the ripples of glare add to the photo; zero elsewhere."""


def find_marks(difference: Floats, weight: Floats) -> Marks:
    """Sort what is `unexplained` into marks and light. In doubt, a patch is a mark."""
    calm = cv2.GaussianBlur(difference, (5, 5), BLUR)
    odd = stands_out(difference, weight)
    lift = calm @ _MEAN
    whitened = odd & (lift * np.hypot(1, TINT) > magnitude(calm))
    colored = _patches(odd & ~whitened)
    # A rim cell mixes the patch with what lies under it, and may come out in any color.
    bright = _patches(whitened | (odd & (lift > 0) & (cv2.dilate(_patches(whitened), _CROSS) > colored)))
    glare = _glare(bright, colored, difference, lift)
    near_glare = cv2.dilate(glare, _CROSS, iterations=2) > 0

    # Tea and yellowing are too faint to stand out in brightness, but they are wide, and chroma is quiet.
    chroma = cv2.GaussianBlur(difference - (difference @ _MEAN)[..., None], (0, 0), STAIN_BLUR)
    stained = (_in_usual_errors(chroma, weight, QUIETEST / 2) > STANDS_OUT) & ~near_glare

    where = cv2.dilate(_patches((odd & ~whitened) | stained) | (bright - glare), _CROSS) > 0
    unmarked = difference * ~where[..., None]
    ripples = (unmarked - cv2.GaussianBlur(unmarked, (0, 0), RIPPLE_SIZE)) * near_glare[..., None]
    return Marks(where, np.where(where[..., None], difference, ripples))


def stands_out(difference: Floats, weight: Floats) -> Mask:
    """Which cells differ by much more than most do."""
    return _in_usual_errors(cv2.GaussianBlur(difference, (5, 5), BLUR), weight, QUIETEST) > STANDS_OUT


def unexplained(seen: Floats, reference: Floats, weight: Floats) -> Floats:
    """The photo's (rows, columns, 3) cells, less the reference in the plainest light that fits most of it."""
    terms = terms_of(reference)
    gain, veil, irls_weight = np.ones_like(seen[..., :1]), np.zeros_like(seen[..., :1]), weight
    for _ in range(ROUNDS):
        response = fit_response(terms, (seen - veil) / gain, irls_weight * gain[..., 0] ** 2, regularization=1e-3)
        colors = response.apply_to_terms(terms)
        shade, glow = fit_fields([(colors, STIFF), (1 - colors, STIFF)], seen - colors, irls_weight)
        gain, veil = np.maximum(1 + shade.values - glow.values, 0.05), glow.values
        difference: Floats = seen - np.clip(gain * colors + veil, 0, 1)
        error = _in_usual_errors(cv2.GaussianBlur(difference, (5, 5), BLUR), weight, QUIETEST)
        irls_weight = weight / (1 + (error / TRUSTED) ** 2) ** 2
    return difference


def magnitude(difference: Floats) -> Floats:
    """The root mean square of (..., 3) differences of color."""
    return np.asarray(np.sqrt(difference**2 @ _MEAN))


def _in_usual_errors(difference: Floats, weight: Floats, least: float) -> Floats:
    """Each cell's difference, as a multiple of the median over the cells that count."""
    size = magnitude(difference)
    return size / max(float(median(size[weight >= weight.max() / 2])), least)


def _patches(cells: Mask) -> Bytes:
    """Drop specks and hairlines, which no smooth field could hide."""
    return cv2.morphologyEx(cells.astype(np.uint8), cv2.MORPH_OPEN, _CROSS)


def _glare(bright: Bytes, colored: Bytes, difference: Floats, lift: Floats) -> Bytes:
    """Pick out the bright patches that fade at their rims. A pale sticker ends at once, all the way round.

    Where a patch meets a `colored` mark, it has no rim: a white label over a deep blue is partly one, partly the other.
    """
    steps = cv2.morphologyEx(cv2.medianBlur(difference, 3), cv2.MORPH_GRADIENT, _BLOCK)
    rise = magnitude(steps)
    marks = _steep(bright, colored, rise, lift, STEEP)
    for level in LEVELS:
        peaks = cv2.morphologyEx(bright * (lift > level), cv2.MORPH_OPEN, _BLOCK)
        marks |= _steep(peaks, colored, rise, lift, STEEP_IN_GLARE)
    return np.asarray(bright - marks)


def _steep(patches: Bytes, colored: Bytes, rise: Floats, lift: Floats, share: float) -> Bytes:
    """Keep the patches where three quarters of the rim rise by `share` of the patch's height."""
    count, labels = cv2.connectedComponents(patches, connectivity=4)
    rim = patches > cv2.erode(cv2.max(patches, colored), _CROSS)
    steep = np.zeros_like(patches)
    for label in range(1, count):
        patch = labels == label
        rises, lifts = np.sort(rise[patch & rim]), np.sort(lift[patch])
        needed = (
            share * lifts[len(lifts) * 9 // 10] * (1 if patch.sum() >= CONVEX * convex_hull(patch).sum() else RAGGED)
        )
        steep[patch] = len(rises) and rises[len(rises) // 4] >= needed
    return steep
