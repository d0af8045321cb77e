"""The search for many small objects, as on a binder page: one window of an object's size after another."""

from collections.abc import Sequence

import cv2
import numpy as np

from rehue.restore.search.pursuit import WELL_PLACED, Attempt, Findings, View
from rehue.restore.search.selection import CENTER, ExtractionOptions
from rehue.restore.verify.match import Match
from rehue.restore.verify.outlines import area_in_photo, same_place
from rehue.restore.verify.photo import grown
from rehue_shared.arrays import Floats
from rehue_shared.geometry import SQUARE, project
from rehue_shared.images import Preview
from rehue_shared.limits import MAX_OBJECTS
from rehue_shared.quantiles import median, quantile

SMALL = 0.15  # an object that covers less of the photo is likely to have company
ONE_OF_FOUR = 0.25
PITCH = 1.07  # from one object of a page to the next, in its own sides
WINDOW = 1.15  # a window's sides, in the object's
WINDOW_FEATURES = ExtractionOptions(36_000)
ATTEMPTS = (Attempt({WINDOW_FEATURES: 26}), Attempt({WINDOW_FEATURES: 96}))
BUSY = 0.4  # a place is asked about if it has this share of a known object's detail
MISSES = 2  # empty places in a row that end the sweep, and one more for every few objects found
MOST_WINDOWS = 2 * MAX_OBJECTS
_MAP_SIDE = 160
_STEPS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])


def is_crowded(findings: Findings) -> bool:
    """Whether a sweep promises more. With nothing found, the features of several large objects may have got mixed."""
    return bool(_landmarks(findings, SMALL if findings.matches or findings.undecided else ONE_OF_FOUR))


def _landmarks(findings: Findings, largest: float = 1.2 * ONE_OF_FOUR) -> list[Match]:
    """List the objects that are placed, known or not: a stranger of a known template shows where others lie."""
    placed = [*findings.matches, *findings.undecided]
    for match in findings.failures:
        if match.agreement >= WELL_PLACED and not any(same_place(match.outline, other.outline) for other in placed):
            placed.append(match)
    return [match for match in placed if area_in_photo(match.outline) < largest and not match.is_scene]


def sweep(findings: Findings) -> None:
    """Ask about what failed, about the places next to known objects, and then about the busiest left."""
    detail = _detail(findings.photo.whole.preview)
    asked: list[Floats] = []
    misses = 0
    while len(findings.matches) < MAX_OBJECTS and len(asked) < MOST_WINDOWS and (known := _landmarks(findings)):
        taken = [match.outline for match in [*known, *findings.matches]]
        # What failed among the features of the whole photo may pass on those of its own window.
        failed = (match.outline for match in known if any(match is failure for failure in findings.failures))
        outline = next((each for each in failed if not any(same_place(each, other) for other in asked)), None)
        if outline is None:
            outline = _next_place(detail, known, [*taken, *asked])
        if outline is None or misses >= MISSES + len(known) // 4:
            return
        view = View(findings.photo.window(grown(outline, WINDOW), 0.8 * WINDOW_FEATURES.pixels), findings.exchange)
        is_settled = findings.pursue(view, ATTEMPTS, CENTER)
        misses = 0 if is_settled or len(_landmarks(findings)) > len(known) else misses + 1
        asked.append(grown(outline, 0.8))


def _detail(preview: Preview) -> Floats:
    """Map how much corner-like detail the photo has, about alike in light and in shade."""
    gray = cv2.cvtColor(preview.pixels, cv2.COLOR_RGB2GRAY)
    corners = np.sqrt(cv2.cornerMinEigenVal(np.sqrt(gray.astype(np.float32) / 255), 3).clip(min=0))
    return cv2.resize(
        corners.clip(max=quantile(corners[::4, ::4].ravel(), 0.9)), (_MAP_SIDE,) * 2, interpolation=cv2.INTER_AREA
    )


def _next_place(detail: Floats, known: Sequence[Match], taken: Sequence[Floats]) -> Floats | None:
    free = np.ones(detail.shape, np.float32)
    for outline in taken:
        cv2.fillConvexPoly(free, np.rint(outline * _MAP_SIDE - 0.5).astype(np.int32), 0)
    outlines = np.array([match.outline for match in known])
    usual = median(_means(detail, outlines))
    beside = np.array([project(match.placement, SQUARE + PITCH * _STEPS[:, None]) for match in known]).reshape(-1, 4, 2)
    amounts = _means(detail * free, beside) * (_means(free, beside) > 0.6)
    if amounts.max() > BUSY * usual:
        return np.asarray(beside[amounts.argmax()])
    shape = outlines[0] - outlines[0].mean(axis=0)
    size = np.maximum(np.ptp(shape, axis=0) * _MAP_SIDE, 1).astype(int)
    amounts = cv2.blur(detail * free, size.tolist(), borderType=cv2.BORDER_CONSTANT)
    row, column = np.unravel_index(amounts.argmax(), amounts.shape)
    return shape + (np.array([column, row]) + 0.5) / _MAP_SIDE if amounts.max() > BUSY * usual else None


def _means(values: Floats, outlines: Floats) -> Floats:
    """Average a map over the box around each of (n, 4, 2) outlines. Beyond the photo it is zero."""
    low, high = outlines.min(axis=1) * _MAP_SIDE, outlines.max(axis=1) * _MAP_SIDE
    (left, top), (right, bottom) = (np.clip(np.nan_to_num(edge), 0, _MAP_SIDE).astype(int).T for edge in (low, high))
    sums = cv2.integral(values)
    return np.asarray(
        (sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
        / (high - low).prod(axis=1).clip(1)
    )
