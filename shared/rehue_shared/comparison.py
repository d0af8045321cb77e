"""Where two aligned pictures of a few thousand cells show the same detail, and where they show different detail.

Only the directions of edges are compared. Every edge counts alike, so a strong frame cannot speak for the faint
picture within it, and light and camera hardly matter.
"""

import cv2
import numpy as np

from rehue_shared.arrays import Floats, Mask
from rehue_shared.records import record

PHOTO_NOISE = 0.008  # a change from cell to cell below this may be the sensor's
SWATCH_NOISE = 0.02  # and this the swatch's coding error
WINDOW = 1.7  # in cells: wider is surer, and blurs the borders of what differs
AGREEING = 0.6  # a correlation that unrelated pictures seldom reach within a window
DIFFERING = 0.45  # and one that a blurred or noisy view of the same picture seldom falls below
DETAIL = 0.22  # the mean square of the edges, of at most 1, from which a window has detail
_SQUARE = np.ones((3, 3), np.uint8)


@record
class Comparison:
    """(rows, columns) maps of a picture against a reference's swatch."""

    correlation: Floats
    """-1..1."""
    detailed: Mask
    """The cells in view where the reference has detail."""
    agreeing: Mask
    differing: Mask
    """Both have detail, and it is not the same. Slivers are left out."""


def compare(seen: Floats, wanted: Floats, shown: Mask, *, noise: float = PHOTO_NOISE) -> Comparison:
    """Compare the `shown` cells of two sRGB pictures. `noise` is that of `seen`; `wanted` is a swatch."""
    inner = cv2.erode(shown.astype(np.uint8), _SQUARE, borderValue=0)  # an outline's edge depends on what lies beyond
    weight = inner.astype(np.float32)
    ours = edges(cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY), noise)
    theirs = edges(cv2.cvtColor(wanted, cv2.COLOR_RGB2GRAY), SWATCH_NOISE)
    cover = blur(weight, WINDOW) + 1e-6
    our_detail, their_detail, common = (
        blur((first * second).sum(axis=0) * weight, WINDOW) / cover
        for first, second in ((ours, ours), (theirs, theirs), (ours, theirs))
    )
    correlation = common / np.sqrt(our_detail * their_detail + 1e-6)
    detailed = (their_detail > DETAIL) & (inner > 0)
    differing = detailed & (our_detail > DETAIL) & (correlation < DIFFERING)
    differing = cv2.morphologyEx(differing.astype(np.uint8), cv2.MORPH_OPEN, _SQUARE) > 0
    return Comparison(correlation, detailed, detailed & (correlation > AGREEING), differing)


def edges(plane: Floats, noise: float) -> Floats:
    """Return a plane's (2, rows, columns) gradients, scaled to a length near 1 where they stand above `noise`."""
    smooth = blur(plane, 0.6)
    gradients = np.stack([cv2.Sobel(smooth, -1, *axis, ksize=1, scale=0.5) for axis in ((1, 0), (0, 1))])
    return np.asarray(gradients / np.sqrt((gradients * gradients).sum(axis=0) + noise**2))


def blur(cells: Floats, sigma: float) -> Floats:
    """A Gaussian blur that is cut off at two standard deviations, for speed."""
    size = 2 * int(2 * sigma + 0.5) + 1
    return cv2.GaussianBlur(cells, (size, size), sigma)


def regions(mask: Mask) -> list[Mask]:
    """Split a mask into its connected regions, the largest first."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    return sorted((labels == label for label in range(1, count)), key=np.count_nonzero, reverse=True)


def likeness(ours: Floats, theirs: Floats) -> Floats:
    """Return the (n, m) correlations between (n, rows, columns, 3) and (m, rows, columns, 3) patches, in gray."""
    first, second = (stack.mean(axis=3).reshape(len(stack), -1) for stack in (ours, theirs))
    first, second = (rows - rows.mean(axis=1, keepdims=True) for rows in (first, second))
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    return np.asarray(first @ second.T / (lengths + 1e-9))
