"""Lay a swatch exactly over the photo, and say how well the two agree.

Both steps compare local contrast only, which uneven light, glare and a color cast leave in place.
"""

import cv2
import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.comparison import blur
from rehue_shared.geometry import (
    OVERSAMPLING,
    SQUARE,
    centers,
    head_on,
    in_view,
    is_plausible,
    project,
    reduce_for,
    to_cells,
)
from rehue_shared.images import Preview
from rehue_shared.records import record
from rehue_shared.swatch import Swatch

BLURS = (2.0, 1.0, 0.5)  # in cells, coarse to fine: the first sets how far off the start may be
STEPS = 6  # at most, for each blur
SETTLED = 0.03  # a step of fewer cells than this ends a level
WINDOW = 2.5  # in cells: the reach of "local" contrast
NOISE = 0.012  # contrast below this may be the sensor's noise
CODING_ERROR = 0.025  # contrast below this may be the swatch's own, where a blank area must not count as disagreeing
BLOWN = 245  # of 255: what is this bright in the photo says nothing of the object
BLOWN_WEIGHT = 0.1  # not zero, so that a blank white photo does not agree on what little is left
DISAGREEING = 0.3  # the mean squared error of contrast at which an area has a quarter of its say
CHANCE = 0.3  # unrelated pictures often correlate this well within a window


@record
class Alignment:
    """Where a reference lies in a photo, and whether it is really there."""

    homography: Floats
    """3×3, from fractions of the reference to fractions of the photo."""
    agreement: float
    """0..1: about the share of the reference's visible detail that the photo shows too."""
    visible: float
    """0..1: the share of the object that lies within the photo."""


def align(preview: Preview, swatch: Swatch, homography: Floats) -> Alignment:
    """Refine a homography that is right to within a few percent of the object's size, and check the pixels."""
    start = homography @ swatch.to_reference
    if not is_plausible(start):
        return Alignment(homography, agreement=0.0, visible=0.0)
    target = cv2.cvtColor(swatch.pixels, cv2.COLOR_RGB2GRAY)
    gray = reduce_for(cv2.cvtColor(preview.pixels, cv2.COLOR_RGB2GRAY), start, target.size * OVERSAMPLING**2)
    photo = gray.astype(np.float32) / 255
    rows, columns = target.shape

    def shown(placement: Floats) -> Floats:
        return (swatch.opaque & in_view(preview.opaque, placement, columns, rows)).astype(np.float32)

    def check(placement: Floats) -> Alignment:
        weight = shown(placement)
        agreement = _agreement(_cells(photo, placement, target), target, weight)
        visible = float(weight.sum() / swatch.opaque.sum())
        return Alignment(placement @ np.linalg.inv(swatch.to_reference), agreement, visible)

    placement: Floats = start
    for sigma in BLURS:
        placement = _refine(photo, target, shown(placement), placement, sigma)
    return max(check(start), check(placement), key=lambda alignment: alignment.agreement)


def _cells(photo: Floats, placement: Floats, target: Floats) -> Floats:
    """The photo, averaged over the target's cells."""
    rows, columns = target.shape
    return to_cells(head_on(photo, placement, columns * OVERSAMPLING, rows * OVERSAMPLING))


def _contrast(cells: Floats, weight: Floats, sigma: float, noise: float = NOISE) -> Floats:
    """The detail a little coarser than `sigma`, scaled to a like strength everywhere. Unseen cells take no part."""
    window = WINDOW + sigma
    cover = blur(weight, window) + 1e-6
    detail = blur((cells - blur(cells * weight, window) / cover) * weight, sigma)
    return np.asarray(detail / np.sqrt(blur(detail * detail, window) / cover + noise**2))


def _refine(photo: Floats, target: Floats, weight: Floats, placement: Floats, sigma: float) -> Floats:
    """Gauss-Newton steps on the eight parameters of a small homography, with disagreeing areas weighted down."""
    rows, columns = target.shape
    wanted = _contrast(target, weight, sigma)
    x, y = (centers(columns, rows).reshape(-1, 2).T - 0.5).astype(np.float32)
    centered = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    for _ in range(STEPS):
        seen = _contrast(_cells(photo, placement, target), weight, sigma)
        error = wanted - seen
        irls_weight = (weight / (1 + blur(error * error, WINDOW) / DISAGREEING) ** 2).ravel()
        down, across = np.gradient((wanted + seen) / 2)  # the mean of both converges in fewer steps than either
        dx, dy = across.ravel() * columns, down.ravel() * rows
        outward = dx * x + dy * y
        jacobian = np.stack([dx * x, dx * y, dx, dy * x, dy * y, dy, -outward * x, -outward * y])
        normal = (jacobian * irls_weight) @ jacobian.T
        damping = (1e-3 * np.trace(normal) / 8 + 1) * np.eye(8)  # holds still what the picture does not pin down
        change = np.linalg.solve(normal + damping, jacobian @ (irls_weight * error.ravel()))
        step = np.linalg.inv(centered) @ (np.eye(3) + np.append(change, 0).reshape(3, 3)) @ centered
        if not is_plausible(placement @ step):
            break
        placement = placement @ step
        if np.abs((project(step, SQUARE) - SQUARE) * (columns, rows)).max() < SETTLED * (1 + 2 * sigma):
            break
    return placement


def _agreement(seen: Floats, target: Floats, weight: Floats) -> float:
    """Average the local correlation over the places where the reference has detail, however strong that is."""
    weight = np.where(seen < BLOWN / 255, weight, BLOWN_WEIGHT * weight)
    a, b = _contrast(seen, weight, BLURS[-1]), _contrast(target, weight, BLURS[-1], CODING_ERROR)
    detail = blur(b * b, WINDOW)
    correlation = blur(a * b, WINDOW) / np.sqrt(blur(a * a, WINDOW) * detail + 1e-6)
    agreeing = np.clip((correlation - CHANCE) / (1 - CHANCE), 0, 1)
    return float((agreeing * detail * weight).sum() / ((detail * weight).sum() + 1e-6))
