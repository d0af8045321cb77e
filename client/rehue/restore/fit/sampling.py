"""An object as the photo shows it, cell by cell beside its swatch."""

from dataclasses import dataclass

import cv2
import numpy as np

from rehue.corrections.response import terms_of
from rehue.restore.fit.marks import find_marks
from rehue.restore.fit.response import fit_response
from rehue.restore.verify.alignment import BLOWN
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.color import luma, to_floats
from rehue_shared.geometry import OVERSAMPLING, head_on, in_view, reduce_for, to_cells
from rehue_shared.images import Preview
from rehue_shared.swatch import Swatch

BORDER_WEIGHT = 0.1  # the outermost cells often hold a bit of the table, or of the scanner's lid
MARK_WEIGHT = 0.2  # higher holds marks closer to their strength in the photo, and bends the fields around them
PALE = 0.85  # where the reference is this bright, white in the photo is its paper and not glare
GLOW = 1.2  # in cells: the haze left around blown glare. With less it looks like torn paper, and more costs error
COLORLESS = 0.008  # a swatch with less chroma than this, at its 99th percentile, is a gray reference
COLORFUL = 0.03  # chroma that brightness does not explain, from which a photo is taken to show a colored object


@dataclass(frozen=True)
class ObjectSample:
    """All that a fit needs to know of one object."""

    placement: Floats
    """3×3, from fractions of the object to fractions of the photo."""
    swatch: Swatch
    pixels: Floats
    """The photo head-on, OVERSAMPLING times as fine as the swatch."""
    seen: Floats
    """(rows, columns, 3): the photo's cells."""
    wanted: Floats
    """(rows, columns, 3): the reference with the object's marks on it, so that a fit gains nothing by hiding them."""
    weight: Floats
    """(rows, columns), all above zero."""
    marked: Mask
    """(rows, columns): the cells that show something other than the reference."""


def sample_object(preview: Preview, swatch: Swatch, homography: Floats, *, gray: bool) -> ObjectSample:
    """Sample the object that `homography`, from the reference to the photo, points at. `gray` describes the photo."""
    placement = homography @ swatch.to_reference
    rows, columns = swatch.opaque.shape
    photo = reduce_for(preview.pixels, placement, rows * columns * OVERSAMPLING**2)
    pixels = head_on(photo, placement, columns * OVERSAMPLING, rows * OVERSAMPLING)
    seen = to_cells(to_floats(pixels))
    shown = swatch.opaque & in_view(preview.opaque, placement, columns, rows)
    inner = cv2.erode(shown.astype(np.uint8), np.ones((3, 3), np.uint8), borderValue=0)
    white = to_cells(blown(pixels))
    weight = np.maximum(inner, np.float32(BORDER_WEIGHT) * shown) * (1 - white) ** 2 + 1e-5
    reference = _gray(swatch.pixels) if gray else swatch.pixels
    if not gray and np.percentile(np.abs(reference - _gray(reference)), 99) < COLORLESS:
        reference = _with_own_colors(reference, seen, weight)
    marks = find_marks(seen, reference, weight)
    glare = white * (reference.min(axis=2) < PALE) * ~marks.where
    wanted = _with_glow(np.clip(reference + marks.difference, 0, 1), seen, glare)
    weight[marks.where] *= MARK_WEIGHT
    return ObjectSample(placement, swatch, to_floats(pixels), seen, wanted, weight, marks.where)


def blown(pixels: Bytes) -> Floats:
    """Return 1 where a pixel is blown out, and 0 elsewhere."""
    return to_floats(cv2.inRange(pixels, np.full(3, BLOWN), np.full(3, 255)))


def _with_glow(wanted: Floats, seen: Floats, glare: Floats) -> Floats:
    """Put the photo's haze back on the cells near those whose share `glare` is blown out."""
    darkest = wanted.min(axis=2)
    haze = np.maximum(seen.min(axis=2) - darkest, 0) / np.maximum(1 - darkest, 1e-3)
    return np.asarray(wanted + (1 - wanted) * (haze * cv2.GaussianBlur(glare, (0, 0), GLOW))[..., None])


def _gray(colors: Floats) -> Floats:
    return np.repeat(luma(colors)[..., None], 3, axis=-1)


def _with_own_colors(reference: Floats, seen: Floats, weight: Floats) -> Floats:
    """A gray reference may be a gray scan of a colored object. If the photo says so, its colors stand."""
    chroma, terms = seen - _gray(seen), terms_of(_gray(seen))
    cast = fit_response(terms, seen, weight, regularization=1e-6).apply_to_terms(terms) - _gray(seen)
    unexplained = np.linalg.norm(chroma - cast, axis=-1)[weight >= weight.max() / 2]
    return reference + chroma if np.percentile(unexplained, 75) > COLORFUL else reference
