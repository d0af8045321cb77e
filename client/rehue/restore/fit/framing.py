"""Choose the frame of an object's crop: with a margin around it, or tight, with none of the table in it."""

import cv2
import numpy as np

from rehue.rendering import Frame
from rehue.restore.fit.surface import Surface
from rehue.restore.verify.match import Match
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.errors import UsageError
from rehue_shared.geometry import SQUARE, head_on, is_plausible, project, reduce_for
from rehue_shared.images import Preview
from rehue_shared.quantiles import median
from rehue_shared.swatch import box_matrix

# Distances are in samples, of which the object's shorter side has SAMPLES.
SAMPLES = 300
OUTSIDE, INSIDE = 6, 14  # how far an edge is followed on either side of the reference's border
MISPLACED = 6  # an edge further in than this is printed on the object
CLEAR_STEP = 20  # in 8-bit levels: a table that differs less from the object's border does not show in a crop
BLUR = 0.6  # in the photo's pixels: how far the table's color bleeds over the edge
LEAST_RADIUS = 6  # blur and wear round a square corner this much
_DIAGONAL_DEPTH = 1 - np.sqrt(0.5)  # of a round corner along each side, for a radius of 1


def fit_frame(preview: Preview, match: Match, surface: Surface, *, margin: float, pad: float | None) -> Frame | None:
    """Frame an object, with a `margin` in percent of its sides. A scene gets a frame only to be padded."""
    if surface.shape == "scene":
        height, width = preview.pixels.shape[:2]
        return _frame(SQUARE, width / height, 0, pad) if pad else None
    left, top, right, bottom = surface.box
    placement, aspect = match.homography @ box_matrix(surface.box), match.aspect * (right - left) / (bottom - top)
    share = margin / 100
    widened = placement @ box_matrix((-share, -share, 1 + share, 1 + share))
    if not is_plausible(widened) or np.abs(project(widened, SQUARE) - 0.5).max() > 8:
        raise UsageError(f"The object is seen too flat for a margin of {margin:g}%. Ask for a smaller one.")
    corners, radius = _trim(preview.pixels, placement, aspect) if surface.is_rectangle and not margin else (SQUARE, 0)
    return _frame(project(widened, corners), aspect, radius, pad)


def _frame(corners: Floats, aspect: float, radius: float, pad: float | None) -> Frame:
    aspect = round(float(np.clip(aspect, 0.01, 100)), 6)
    return Frame(corners=corners.round(6).tolist(), aspect=aspect, radius=round(radius, 4), pad=pad)


def _trim(pixels: Bytes, placement: Floats, aspect: float) -> tuple[Floats, float]:
    """Return the corners, in fractions of the object, that leave out the table, and the radius of the object's own."""
    size = np.rint(SAMPLES * np.clip([aspect, 1 / aspect], 1, 8)).astype(int)
    left, top = -OUTSIDE / size
    photo = reduce_for(pixels, placement, int(size.prod()))
    view = head_on(photo, placement @ box_matrix((left, top, 1 - left, 1 - top)), *(size + 2 * OUTSIDE).tolist())
    area = cv2.contourArea((project(placement, SQUARE) * photo.shape[1::-1]).astype(np.float32))
    bleed = min(BLUR * np.sqrt(size.prod() / area), MISPLACED)

    # Each turn brings the next corner, clockwise, to the top left.
    turned = [np.rot90(view, turns).astype(np.float32) for turns in range(4)]
    depths = np.array([[_side_depth(corner), _side_depth(corner.swapaxes(0, 1))] for corner in turned])
    radii = [_radius(corner, depth) for corner, depth in zip(turned, depths, strict=True) if np.isfinite(depth).all()]
    radius = sorted([0.0, 0.0, *radii])[-2]  # one corner alone may have a print of the table's color
    insets = np.nan_to_num(np.maximum(depths + bleed, 0))
    insets[1::2] = insets[1::2, ::-1]  # a quarter turn swaps x and y
    return SQUARE + (1 - 2 * SQUARE) * insets / size, radius / SAMPLES if radius >= LEAST_RADIUS else 0.0


def _side_depth(view: Floats) -> float:
    """How far the table reaches over the left border, near the top left corner. NaN if it cannot be told."""
    stretch = view[OUTSIDE + SAMPLES // 12 : OUTSIDE + SAMPLES // 3, : OUTSIDE + MISPLACED]
    return _edge_depth(median(stretch))


def _radius(view: Floats, depths: Floats) -> float:
    """The radius of the top left corner, from how much further the table reaches along its diagonal."""
    steps = np.arange(OUTSIDE + INSIDE)
    x, y = np.rint(depths - depths.min()).astype(int)
    depth = _edge_depth(view[steps + y, steps + x]) - (depths - (x, y)).mean()
    return float(np.nan_to_num(depth) / _DIAGONAL_DEPTH)


def _edge_depth(profile: Floats) -> float:
    """Where (n, 3) colors, from OUTSIDE the border inward, are halfway through their first clear step. Else NaN."""
    change = np.abs(profile - profile[:2].mean(axis=0)).max(axis=1)
    if change.max() < CLEAR_STEP:
        return np.nan
    start = int((change >= CLEAR_STEP).argmax())
    rising = np.maximum.accumulate(change[: start + MISPLACED])
    return float(np.interp(rising[-1] / 2, rising, np.arange(len(rising)))) + 0.5 - OUTSIDE
