"""The colors that a fit aims at: a flat object's cells with its marks on them, or pairs of colors for the balance."""

import cv2
import numpy as np

from rehue.restore.fit.backdrop import find_backdrop
from rehue.restore.fit.balance import Pairs
from rehue.restore.fit.editions import as_photographed
from rehue.restore.fit.marks import find_marks
from rehue.restore.fit.paper import patch_means
from rehue.restore.fit.view import ObjectView, comparable
from rehue.restore.verify.identity import convex_hull
from rehue.restore.verify.match import Match
from rehue_shared.arrays import Floats, Mask
from rehue_shared.color import to_floats
from rehue_shared.images import Preview
from rehue_shared.records import record
from rehue_shared.wire.match import PATCH

MARK_WEIGHT = 0.2  # higher holds marks closer to their strength in the photo, and bends the fields around them
PALE = 0.85  # where the reference is this bright, white in the photo is its paper and not glare
GLOW = 1.2  # in cells: the haze left around blown glare. With less it looks like torn paper, and more costs error
SLACK = 1.0  # in cells: a blur that calms the swatch's noise, and forgives the parallax of what is not flat
CELLS_IN_A_PAIR = 12  # neighboring cells, once blurred, tell no more than one keypoint's patch does


@record
class ObjectSample:
    """All that a fit needs to know of one flat object. Arrays are (rows, columns) like the swatch's."""

    view: ObjectView
    wanted: Floats
    """The reference with the object's marks on it, so that a fit gains nothing by hiding them."""
    weight: Floats
    """All above zero."""
    marked: Mask
    """The cells that show something other than the reference."""

    @property
    def pairs(self) -> Pairs:
        """The colors beside the marks."""
        return _cell_pairs(self.view, ~self.marked)


def sample_object(view: ObjectView) -> ObjectSample:
    """Find a flat object's marks, and put them on its reference."""
    view, reprinted = as_photographed(view)
    marks = find_marks(view.difference, view.weight)
    glare = view.blown * (view.reference.min(axis=2) < PALE) * ~marks.where
    wanted = _with_glow(np.clip(view.reference + marks.difference, 0, 1), view.seen, glare)
    weight = view.weight * np.where(marks.where, np.float32(MARK_WEIGHT), 1)
    return ObjectSample(view, wanted, weight, marks.where | reprinted)


def agreeing_pairs(view: ObjectView) -> Pairs:
    """The colors where the photo has the reference's detail: no other face, hand, sky or backdrop."""
    amount, agrees = view.detail
    ink = ~find_backdrop(view.swatch)
    # A white carton merges with its backdrop, and is still the best guide to the light.
    inside = cv2.erode((convex_hull(ink) if ink.any() else ~ink).astype(np.uint8), np.ones((3, 3), np.uint8))
    return _cell_pairs(view, inside * amount * np.where(agrees, 1, 0.01))


def _cell_pairs(view: ObjectView, share: Floats | Mask) -> Pairs:
    seen, wanted = (cv2.GaussianBlur(colors, (0, 0), SLACK).reshape(-1, 3) for colors in (view.seen, view.reference))
    return Pairs(seen, wanted, (view.weight * share).ravel() / CELLS_IN_A_PAIR)


def keypoint_colors(preview: Preview, match: Match) -> tuple[Floats, Floats]:
    """The (n, 3) mean colors around a match's keypoints, in the photo and in the reference."""
    assert match.colors is not None, "scenes and the paper's models are matched with the reference's colors"
    size = PATCH * max(1, 1 / match.aspect), PATCH * max(1, match.aspect)
    return patch_means(preview.pixels, match.points, match.homography, size), to_floats(match.colors)


def keypoint_pairs(preview: Preview, match: Match, *, gray: bool) -> Pairs:
    """The colors around a scene's keypoints. `gray` describes the photo."""
    seen, wanted = keypoint_colors(preview, match)
    weight = np.ones(len(seen))
    return Pairs(seen, comparable(wanted, seen, weight, gray=gray), weight)


def _with_glow(wanted: Floats, seen: Floats, glare: Floats) -> Floats:
    """Put the photo's haze back on the cells near those whose share `glare` is blown out."""
    darkest = wanted.min(axis=2)
    haze = np.maximum(seen.min(axis=2) - darkest, 0) / np.maximum(1 - darkest, 1e-3)
    return np.asarray(wanted + (1 - wanted) * (haze * cv2.GaussianBlur(glare, (0, 0), GLOW))[..., None])
