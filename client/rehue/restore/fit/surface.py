"""Tell a flat object from a solid one and from a scene.

A photo is corrected locally only where it has been shown to be the reference's surface: the detail agrees under one
homography, and the photo has an edge where the object ends. All else gets the balance of the whole photo.
"""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from rehue.corrections.outline import Side, Sides, extent
from rehue.restore.fit.backdrop import blank_corners, connected_to, find_backdrop, surrounds
from rehue.restore.fit.marks import magnitude, stands_out
from rehue.restore.fit.outline import find_edges
from rehue.restore.fit.view import ObjectView, view_object
from rehue.restore.found import Shape
from rehue.restore.verify.identity import convex_hull
from rehue.restore.verify.match import Match
from rehue_shared.arrays import Floats, Mask
from rehue_shared.geometry import SQUARE, centers, project
from rehue_shared.images import Preview
from rehue_shared.quantiles import median
from rehue_shared.records import record
from rehue_shared.swatch import Box, Swatch, box_matrix

# The more of the detail agrees, the less edge is needed. Glare takes from the detail alone, and depth from both.
DETAIL, NEEDED_EDGE = (0.5, 0.85, 0.95), (0.65, 0.54, 0.46)
WHOLE_EDGE = 0.8  # needed where the photo lacks the reference's white backdrop: a carton has straight sides, too
MISSING_BACKDROP = 0.01  # the share of cells from which it does
WHOLE_DETAIL = 0.9  # needed of a silhouette, whose edges are too coarse to prove much
WHOLE_SILHOUETTE = 0.97  # the share of it that the photo must show; the rest would be another face, or a hand
RECTANGULAR = 0.95  # the share of its box that its convex hull fills if it is a rectangle
COMPACT = 0.85  # the share of its convex hull that it fills unless the backdrop has leaked into it
EDGE = 0.04  # the least step in color, between cells, along a silhouette
SPREAD = 0.3  # the share of its reference over which a scene has detail
SMALLEST_SCENE = 0.1  # the share of the photo under which a match is one object among others
BORDER = 0.08  # the widest plain border of a print, as a share of its side
PLAIN = 0.08  # how much such a border's cells vary, with the swatch's noise
CLOSE_UP = 0.9  # a photo that shows more of its reference and none of its edges is taken for the same frame
UNEVEN = 0.08  # how much the light must vary over a close-up, as a deviation of log brightness, for it to be a surface

_FEWEST_CELLS = 8  # along each side of an object, for fields to be fitted to it
_BLOCK = np.ones((3, 3), np.uint8)


@record
class Surface:
    """What a match has been shown to be."""

    shape: Shape
    box: Box
    """Where the object lies in its reference, without any backdrop."""
    view: ObjectView | None = None
    """None where the match has colors at points instead."""
    sides: Sides = (Side(), Side(), Side(), Side())
    """Where a flat object's correction ends."""
    is_rectangle: bool = False


def find_surface(preview: Preview, match: Match, *, gray: bool) -> Surface:
    """Hold a match's swatch against the photo. `gray` describes the photo."""
    if match.swatch is None:
        return Surface("scene" if match.is_scene else "flat", match.box, is_rectangle=not match.is_scene)
    backdrop = find_backdrop(match.swatch)
    left, top, right, bottom = match.box
    cut_out = (
        surrounds(backdrop) or (left > 0 and right < 1) or (top > 0 and bottom < 1) or not match.swatch.opaque.all()
    )
    if match.is_scene:
        return Surface("solid" if cut_out else "scene", match.box)

    def look(swatch: Swatch) -> ObjectView:
        return view_object(preview, swatch, match.homography, gray=gray)

    view = look(match.swatch)
    lacks_backdrop = _lacks_backdrop(view)
    if sides := _rectangle(preview, view, least_edge=WHOLE_EDGE if lacks_backdrop else 0):
        return Surface("flat", match.box, view, sides, is_rectangle=True)
    if not lacks_backdrop and _has_hidden_border(view):
        return Surface("flat", match.box, view, is_rectangle=True)
    if not (cut_out or lacks_backdrop) or backdrop.mean() > 0.95:
        plain = view.detail[0][view.shown].sum() < SPREAD * view.shown.sum()
        small = cv2.contourArea(match.outline.astype(np.float32)) < SMALLEST_SCENE
        return Surface("solid" if cut_out or plain or small else "scene", match.box, view)
    return _within_backdrop(preview, view, backdrop, look)


def _within_backdrop(
    preview: Preview, view: ObjectView, backdrop: Mask, look: Callable[[Swatch], ObjectView]
) -> Surface:
    """Try the object without its backdrop: as a rectangle, and then by its silhouette. `look` samples the photo."""
    swatch = view.swatch
    silhouette = _silhouette(look(replace(swatch, opaque=~backdrop)), backdrop)
    x, y, columns, rows = cv2.boundingRect(silhouette.astype(np.uint8))
    if min(columns, rows) < _FEWEST_CELLS:
        return Surface("solid", swatch.box, view)
    solid = Surface("solid", _crop(swatch, *cv2.boundingRect(_core(~backdrop, 0).astype(np.uint8))).box, view)
    core = _core(~backdrop, 2)
    if silhouette[core].sum() < WHOLE_SILHOUETTE * core.sum():
        return solid
    hull = convex_hull(silhouette).sum()
    if hull >= RECTANGULAR * columns * rows:
        inner = look(_crop(swatch, x, y, columns, rows))
        if sides := _rectangle(preview, inner, least_edge=WHOLE_EDGE):
            return Surface("flat", _within(inner.swatch.box, extent(sides)), inner, sides, is_rectangle=True)
    # Unless transparency drew the silhouette, its outermost cells are part backdrop.
    outlined = look(replace(swatch, opaque=silhouette & _core(~backdrop, int(swatch.opaque.all()))))
    is_flat = silhouette.sum() >= COMPACT * hull and _is_outlined(outlined)
    return replace(solid, shape="flat", view=outlined) if is_flat else solid


def _rectangle(preview: Preview, view: ObjectView, *, least_edge: float) -> Sides | None:
    """Return the object's sides if the photo shows a flat rectangle where the whole swatch lies."""
    edges, agreement = find_edges(preview.pixels, view.placement), view.agreement(view.shown)
    if edges.in_view == 0:
        shown = agreement >= WHOLE_DETAIL and view.shown.mean() < CLOSE_UP and _is_unevenly_lit(view)
    else:
        shown = edges.seen >= max(least_edge, float(np.interp(agreement, DETAIL, NEEDED_EDGE)))
    return edges.sides if shown else None


def _lacks_backdrop(view: ObjectView) -> bool:
    """Whether the photo shows something else where the reference's corners are white or transparent."""
    backdrop = blank_corners(view.swatch)
    if backdrop.mean() < MISSING_BACKDROP:
        return False
    other = (stands_out(view.difference, view.weight) & view.shown) | ~view.swatch.opaque
    return bool((backdrop & other).mean() >= MISSING_BACKDROP)


def _has_hidden_border(view: ObjectView) -> bool:
    """Whether a print's narrow, plain border merges with what it lies on, as a black card's does in a black binder."""
    distance = np.minimum(*np.moveaxis(0.5 - np.abs(centers(*view.shown.shape[::-1]) - 0.5), 2, 0))
    border, inside = np.ones_like(view.shown), (distance > BORDER) & view.shown
    border[1:-1, 1:-1] = False
    if not (view.shown[border].all() and inside.any() and view.agreement(inside) >= WHOLE_DETAIL):
        return False
    color = median(view.reference[border])
    plain = magnitude(view.reference - color) < PLAIN
    if plain[border].mean() < WHOLE_EDGE or plain[inside & (distance < 1.5 * BORDER)].mean() > 0.5:
        return False
    terms = np.dstack([view.seen, np.ones_like(distance)])
    mapping = np.linalg.lstsq(terms[inside], view.reference[inside])[0]
    return bool(magnitude(median(terms[border]) @ mapping - color) < 2 * PLAIN)


def _is_unevenly_lit(view: ObjectView) -> bool:
    """Whether brightness differs from the reference's by place, as on a print under a lamp, and not by tone alone."""
    seen, reference = (
        cv2.GaussianBlur(colors.mean(axis=2) * view.weight, (0, 0), 3)[view.shown]
        for colors in (view.seen, view.reference)
    )
    seen, reference = np.log(seen + 0.02), np.log(reference + 0.02)
    terms = np.vander(reference, 3)
    return bool(np.std(seen - terms @ np.linalg.lstsq(terms, seen)[0]) > UNEVEN)


def _silhouette(view: ObjectView, backdrop: Mask) -> Mask:
    """The reference without its backdrop, and without a shadow on that which the photo lacks."""
    return _core(~connected_to(backdrop | (stands_out(view.difference, view.weight) & view.shown), backdrop), 0)


def _is_outlined(view: ObjectView) -> bool:
    """Whether the photo has the detail within a swatch's silhouette, and an edge all along it."""
    steps = cv2.morphologyEx(view.seen, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).max(axis=2)
    rim = view.shown & ~_core(view.swatch.opaque, 1)
    return (
        bool((steps[rim] > EDGE).sum() > WHOLE_EDGE * rim.sum())
        and view.agreement(_core(view.swatch.opaque, 2)) >= WHOLE_DETAIL
    )


def _core(cells: Mask, depth: int) -> Mask:
    """Drop specks and hairlines, and then the outer `depth` rings of what is left."""
    return cv2.erode(cv2.morphologyEx(cells.astype(np.uint8), cv2.MORPH_OPEN, _BLOCK), _BLOCK, iterations=depth) > 0


def _crop(swatch: Swatch, x: int, y: int, columns: int, rows: int) -> Swatch:
    height, width = swatch.opaque.shape
    window = np.s_[y : y + rows, x : x + columns]
    box = _within(swatch.box, (x / width, y / height, (x + columns) / width, (y + rows) / height))
    return Swatch(np.ascontiguousarray(swatch.pixels[window]), swatch.opaque[window], box)


def _within(outer: Box, inner: Box) -> Box:
    """Turn a box in fractions of another into fractions of the reference."""
    corners: Floats = project(box_matrix(outer) @ box_matrix(inner), SQUARE[::2])
    left, top, right, bottom = corners.ravel().tolist()
    return left, top, right, bottom
