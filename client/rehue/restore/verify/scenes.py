"""Whether photo and reference are two views of one place, which no homography lays over each other.

A scene may differ from its reference in large parts, and so may two prints of one template. Two things set them apart.
A print has an outline, or a frame. And what two views share is spread over the picture, with nothing else within it.
"""

from dataclasses import replace

import cv2
import numpy as np

from rehue.restore.verify.identity import convex_hull
from rehue.restore.verify.match import Match
from rehue.restore.verify.photo import Photo
from rehue_shared.arrays import Floats, Mask
from rehue_shared.color import to_floats
from rehue_shared.comparison import DIFFERING, compare, regions
from rehue_shared.geometry import (
    OVERSAMPLING,
    cells_of_object,
    centers,
    in_view,
    is_plausible,
    project,
    reduce_for,
    to_cells,
)
from rehue_shared.images import Preview
from rehue_shared.records import record
from rehue_shared.swatch import Swatch, box_matrix
from rehue_shared.wire.match import Offer

FEWEST_PAIRS = 20  # unrelated pictures give hardly any, and lines of text the rest
HOLE = 0.36  # the most of what they enclose that may show something else, such as a tree or a car
DEPTH = 0.15  # the share of them that must lie off the best plane, as no shared banner's do, for less spread to suffice
PARALLAX = 0.02  # how far off the best plane a pair must lie to show depth
STRAIGHT = 0.85  # of a side's length, that an outline's or a frame's edge must run along
STEP = 0.05  # across that edge, in some channel
BENDING = 0.15  # the distance in the reference over which the warp may change
_CELLS, _BAND = 48, 8  # along a side, and how far to either side of it an edge is looked for


@record
class Spread:
    """The least that a scene's pairs must reach. Each is more than a banner, a title or a block of text gives."""

    spread: float
    """The share of the reference's detail in view that they enclose."""
    breadth: float
    """Their standard deviation across their main direction, in fractions of the reference."""
    within: float
    """The mean correlation among them, once the photo is warped to them."""


PLANAR, DEEP = Spread(0.17, 0.08, 0.58), Spread(0.17, 0.055, 0.48)


def may_be_scene(match: Match, photo: Photo) -> bool:
    """Whether a reference that failed as an object is neither a product on a backdrop, nor framed, nor outlined."""
    if match.swatch is None or match.identity is None or match.identity.has_backdrop:
        return False
    cells = cv2.resize(match.swatch.pixels, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    if _edged_sides(cells, np.ones(cells.shape[:2], bool), _BAND) >= 3:
        return False
    margin, side = _BAND / _CELLS, _CELLS + 2 * _BAND
    around = match.placement @ box_matrix((-margin, -margin, 1 + margin, 1 + margin))
    if not is_plausible(around):
        return True
    preview = photo.whole.preview
    cells, shown = cells_of_object(preview.pixels, around, side, side), in_view(preview.opaque, around, side, side)
    return _edged_sides(cells, shown, 2 * _BAND, inset=_BAND) < 3


def examine_scene(match: Match, offer: Offer, photo: Photo) -> Match | None:
    """Judge an offer's pairs of points by the pixels among them. `match` is that offer's, or an earlier one's."""
    swatch, partners = match.swatch, offer.reference_points
    if swatch is None or partners is None or len(partners) < FEWEST_PAIRS:
        return None
    affine = np.linalg.lstsq(np.column_stack([partners, np.ones(len(partners))]), offer.points)[0].T
    rough = np.vstack([affine, (0, 0, 1)])
    if not is_plausible(rough):
        return None
    seen, shown = _warped(photo.whole.preview, swatch, rough, partners, offer.points)
    comparison = compare(seen, swatch.pixels, shown)
    cells = np.clip(project(np.linalg.inv(swatch.to_reference), partners), 0, 0.999) * shown.shape[::-1]
    column, row = cells.astype(int).T
    borne_out = comparison.correlation[row, column] > DIFFERING  # a false pair would stretch the hull
    if borne_out.sum() < FEWEST_PAIRS * 0.75:
        return None
    among = np.zeros_like(shown)
    among[row[borne_out], column[borne_out]] = True
    on_plane = cv2.findHomography(offer.points[borne_out], partners[borne_out], cv2.RANSAC, PARALLAX)[1]
    depth = 0.0 if on_plane is None else 1 - on_plane.mean()
    among = convex_hull(among) & comparison.detailed
    spread = among.sum() / max(comparison.detailed.sum(), shown.size / 4)
    breadth = np.sqrt(max(np.linalg.eigvalsh(np.cov(partners[borne_out].T))[0], 0))
    within = float(comparison.correlation[among].mean()) if among.any() else 0.0
    hole = max((region.sum() for region in regions(comparison.differing & among)), default=0) / max(among.sum(), 1)
    needed = DEEP if depth >= DEPTH else PLANAR
    if spread < needed.spread or breadth < needed.breadth or within < needed.within or hole > HOLE:
        return None
    confidence = np.interp(spread * within, (0.08, 0.18, 0.4), (0.6, 0.85, 0.97))
    if needed is PLANAR and (match.twin_likeness or comparison.differing.sum() > comparison.agreeing.sum()):
        confidence = min(confidence, 0.7)  # a close-up of another edition would look the same
    return replace(
        match,
        is_scene=True,
        homography=rough,
        inliers=max(offer.inliers, len(partners)),
        points=offer.points,
        colors=offer.colors,
        identity=None,
        confidence=float(confidence),
    )


def _warped(preview: Preview, swatch: Swatch, rough: Floats, partners: Floats, points: Floats) -> tuple[Floats, Mask]:
    """Resample the photo on the swatch's cells, through a smooth warp that brings the pairs together."""

    def kernel(places: Floats) -> Floats:
        return np.asarray(np.exp(-((places[..., None, :] - partners) ** 2).sum(axis=-1) / (2 * BENDING**2)))

    rows, columns = swatch.opaque.shape
    bends = np.linalg.solve(kernel(partners) + 0.1 * np.eye(len(partners)), points - project(rough, partners))
    cells = project(swatch.to_reference, centers(columns, rows))
    places = (project(rough, cells) + kernel(cells) @ bends).astype(np.float32)
    pixels = reduce_for(preview.pixels, rough @ swatch.to_reference, rows * columns * OVERSAMPLING**2)
    fine = cv2.resize(places, (columns * OVERSAMPLING, rows * OVERSAMPLING)) * pixels.shape[1::-1] - 0.5
    seen = cv2.remap(pixels, fine.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return to_cells(to_floats(seen)), swatch.opaque & (np.abs(places - 0.5) < 0.5).all(axis=2)


def _edged_sides(cells: Floats, shown: Mask, depth: int, *, inset: int = 0) -> int:
    """Count the sides of a square picture that have a straight edge along them, within `depth` cells."""
    count = 0
    for turns in range(4):
        band, there = (np.rot90(each, turns)[:depth, inset + 2 : -inset - 2] for each in (cells, shown))
        across = np.abs(band[2:] - band[:-2]).max(axis=2)
        along = np.abs(np.gradient(band[1:-1], axis=1)).max(axis=2)
        count += ((across > np.maximum(STEP, 3 * along)) & there[2:] & there[:-2]).mean(axis=1).max() >= STRAIGHT
    return int(count)
