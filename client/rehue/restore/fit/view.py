"""An object as the photo shows it, cell by cell beside its swatch."""

from functools import cached_property

import cv2
import numpy as np

from rehue.corrections.response import terms_of
from rehue.restore.fit.marks import unexplained
from rehue.restore.fit.response import fit_response
from rehue.restore.verify.alignment import BLOWN
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.color import luma, to_floats, to_gray
from rehue_shared.geometry import OVERSAMPLING, head_on, in_view, reduce_for, to_cells
from rehue_shared.images import Preview
from rehue_shared.quantiles import quantile
from rehue_shared.records import record
from rehue_shared.swatch import Swatch

BORDER_WEIGHT = 0.1  # the outermost cells often hold a bit of the table, or of the scanner's lid
COLORLESS = 0.008  # a reference with less chroma than this, at its 99th percentile, is gray
COLORFUL = 0.03  # chroma that brightness does not explain, from which a photo is taken to show a colored object
WINDOW = 2.0  # in cells: the reach within which detail is compared
CODING_ERROR = 0.02  # contrast below this may be the swatch's own
AGREEING = 0.6  # the correlation within a window that unrelated pictures seldom reach


@record
class ObjectView:
    """The photo where a swatch lies. Arrays are (rows, columns) like the swatch's, unless said otherwise."""

    placement: Floats
    """3×3, from fractions of the object to fractions of the photo."""
    swatch: Swatch
    pixels: Floats
    """The photo head-on, OVERSAMPLING times as fine as the swatch."""
    seen: Floats
    """The photo's colors."""
    reference: Floats
    """The swatch's colors, made comparable with the photo's if either is gray."""
    shown: Mask
    """The cells that belong to the object and lie within the photo."""
    blown: Floats
    """The share of each cell that is blown out."""
    weight: Floats
    """All above zero."""

    @cached_property
    def difference(self) -> Floats:
        """What the photo shows that neither the reference nor a smooth light explains."""
        return unexplained(self.seen, self.reference, self.weight)

    @cached_property
    def detail(self) -> tuple[Floats, Mask]:
        """How much detail the reference has around each cell that is shown, 0..1, and where the photo has it too."""
        ours, theirs = (cv2.GaussianBlur(luma(colors), (0, 0), 0.6) for colors in (self.seen, self.reference))
        ours, theirs = ours - _nearby(ours), theirs - _nearby(theirs)
        variance = _nearby(theirs**2)
        agrees = _nearby(ours * theirs) > AGREEING * np.sqrt(_nearby(ours**2) * variance + 1e-10)
        return self.shown * (1 - _nearby(self.blown)) ** 2 * variance / (variance + CODING_ERROR**2), agrees

    def agreement(self, within: Mask) -> float:
        """The share of the reference's detail, among some cells, that the photo shows too."""
        amount, agrees = self.detail
        return float(amount[within & agrees].sum() / (amount[within].sum() + 1e-6))


def view_object(preview: Preview, swatch: Swatch, homography: Floats, *, gray: bool) -> ObjectView:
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
    reference = comparable(swatch.pixels, seen, weight, gray=gray)
    return ObjectView(placement, swatch, to_floats(pixels), seen, reference, shown, white, weight)


def blown(pixels: Bytes) -> Floats:
    """Return 1 where a pixel is blown out, and 0 elsewhere."""
    return to_floats(cv2.inRange(pixels, np.full(3, BLOWN), np.full(3, 255)))


def comparable(reference: Floats, seen: Floats, weight: Floats, *, gray: bool) -> Floats:
    """Return a reference's (..., 3) colors as a photo should show them: gray in a `gray` one.

    A gray reference may be a gray scan of a colored object. If the photo says so, its own colors stand.
    """
    if gray:
        return to_gray(reference)
    if quantile(np.abs(reference - to_gray(reference)).ravel(), 0.99) >= COLORLESS:
        return reference
    chroma, terms = seen - to_gray(seen), terms_of(to_gray(seen))
    cast = fit_response(terms, seen, weight, regularization=1e-6).apply_to_terms(terms) - to_gray(seen)
    hues = np.linalg.norm(chroma - cast, axis=-1)[weight >= weight.max() / 2]
    return (reference + chroma).clip(0, 1) if quantile(hues, 0.75) > COLORFUL else reference


def _nearby(values: Floats) -> Floats:
    return cv2.GaussianBlur(values, (0, 0), WINDOW)
