"""Whether an aligned photo shows this very object, and not another that was printed from the same template."""

import cv2
import numpy as np

from rehue.restore.verify.photometry import Photometry
from rehue_shared.arrays import Floats, Mask
from rehue_shared.color import luma, to_gray
from rehue_shared.comparison import PHOTO_NOISE, SWATCH_NOISE, Comparison, compare, edges, regions
from rehue_shared.geometry import centers
from rehue_shared.quantiles import quantile
from rehue_shared.records import record
from rehue_shared.swatch import Swatch

STICKER = 0.035  # of the object: a smaller region may be a sticker or a stain, however many there are
OUTSIDE = 0.5  # the weight of what differs beyond all that agrees, where a thumb or a neighbor may lie
SHOWS_THROUGH = (0.15, 0.4)  # a region's correlation: up to the first it may be chance, and from the second it is not
GLARE_CORE = (0.8, 0.95)  # the darkest channel of glare at its brightest: on a dark object, and on a white one
BRIGHTER = (0.05, 0.15)  # light added to every channel: up to the first it is the model's error, from the second glare
WHITE = 0.92  # the darkest channel of a catalog picture's backdrop
BACKDROP = 0.04  # the share of a reference that it must have, which is more than a card's round corners
PAPER = 0.7  # the share of the white that must be white in the photo too, to be the object's own
RECTANGULAR = 0.995  # of its box
COVER = 0.15  # the most of a cover that differs in large regions
NARROWEST_FACE = 0.5  # of a product's width
OTHER_FACE = 0.05  # the share of a product that must differ beside the agreeing face, for it to count as a solid
COLORFUL = 0.06  # the distance from gray at which a hue can be trusted
TURNED = 1.2  # in radians of hue


@record
class Identity:
    """What the pixels say for and against a reference. Shares are of the object in view."""

    face: Mask
    """(rows, columns) the swatch's cells that were judged: the object, or one face of a solid."""
    agreeing: Mask
    """Those whose detail the photo shows."""
    seen: float
    """The share of the reference's detail that agrees."""
    glare: float
    """The share of it that does not, and lies under a highlight."""
    contradiction: float
    """The share in large regions of other detail."""
    recolored: float
    """The share with the same detail in another ink."""
    largest: float
    """The share in the largest region of other detail or another ink, however small."""
    distinctive: float
    """The share that agrees of what sets the reference apart in the library. 1 if nothing is like it."""
    has_backdrop: bool
    """Whether the reference shows white around the object."""
    is_product: bool
    """Whether that object may have several faces: it is no rectangle, or much of it differs."""
    is_solid: bool
    """Whether only one of them agrees. Then the shares are of that face."""
    photometry: Photometry


def silhouette(swatch: Swatch) -> Mask:
    """Return a swatch's cells without a white backdrop: the convex hull of all others."""
    return swatch.opaque & convex_hull(swatch.opaque & (swatch.pixels.min(axis=2) < WHITE))


def convex_hull(mask: Mask) -> Mask:
    """Fill a mask's convex hull."""
    hull = np.zeros(mask.shape, np.uint8)
    if mask.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(np.argwhere(mask)[:, ::-1].astype(np.int32)), 1)
    return hull > 0


def identify(seen: Floats, swatch: Swatch, shown: Mask, distinctive: Mask | None) -> Identity:
    """Hold the photo's (rows, columns, 3) cells against a swatch's, of which `shown` lie within the photo."""
    body = silhouette(swatch)
    comparison = compare(seen, swatch.pixels, shown & body)
    photometry = Photometry.fit(seen, swatch.pixels, comparison.correlation.clip(0, 1) ** 4 * shown + 1e-4)
    places = centers(*shown.shape[::-1])
    excess = seen - photometry.predict(swatch.pixels, places)
    recolored = shown & body & _recolored(seen, seen - excess, photometry.predict(to_gray(swatch.pixels), places))
    # Glare outshines the object's own white, which a title bar in another color does not.
    white = quantile((seen - excess).min(axis=2).ravel(), 0.97)
    highlights = (excess.min(axis=2) > BRIGHTER[1]) & (seen.min(axis=2) > np.clip(white + BRIGHTER[1], *GLARE_CORE))
    against, large = np.zeros(shown.shape), np.zeros_like(shown)
    for region in regions(comparison.differing):
        against += _unexplained(region, seen, swatch.pixels, excess, highlights)
        large |= region & (region.sum() > STICKER * (shown & body).sum())
    has_backdrop, is_rectangle = _backdrop(swatch, body, shown, excess)
    # A rectangle between white bars is most often a cover, and is taken for one unless much of it differs.
    is_cover = is_rectangle and (against * large).sum() < COVER * (shown & body).sum()
    is_product = has_backdrop and not is_cover
    face = body & _face(comparison) if is_product else body
    is_solid = (comparison.differing & ~face).sum() > OTHER_FACE * body.sum()
    face = face if is_solid else body
    area = max(int((shown & face).sum()), 1)
    weight = np.where(convex_hull(comparison.agreeing & face), 1, OUTSIDE)
    contradiction = (against * weight)[large & face].sum() / area
    disagreeing = recolored | (against > 0.5)
    if distinctive is not None:
        own = comparison.detailed | ~shown
        own &= face & (cv2.resize(distinctive.astype(np.uint8), face.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0)
    agreeing = comparison.agreeing & face
    under_glare = cv2.dilate(highlights.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    detailed = comparison.detailed & face
    return Identity(
        face=face,
        agreeing=agreeing,
        seen=float(agreeing.sum() / max(detailed.sum(), 1)),
        glare=float((detailed & under_glare & ~agreeing).sum() / max(detailed.sum(), 1)),
        contradiction=float(contradiction),
        recolored=float((recolored & agreeing).sum() / area),
        largest=max((int(region.sum()) for region in regions(disagreeing & face)[:1]), default=0) / area,
        distinctive=float(agreeing[own].mean()) if distinctive is not None and own.any() else 1.0,
        has_backdrop=bool(has_backdrop),
        is_product=bool(is_product),
        is_solid=bool(is_solid),
        photometry=photometry,
    )


def _backdrop(swatch: Swatch, body: Mask, shown: Mask, excess: Floats) -> tuple[bool, bool]:
    """Tell whether a reference shows white around its object, and whether that object fills its box."""
    white = shown & ~body
    # White paper around a title is no backdrop: the photo shows it too.
    is_paper = (white & (np.abs(excess).max(axis=2) < BRIGHTER[1])).sum() > PAPER * white.sum()
    filled = (swatch.opaque if is_paper else body).mean()
    left, top, right, bottom = swatch.box
    return bool((right - left) * (bottom - top) * filled < 1 - BACKDROP), bool(body.mean() > RECTANGULAR)


def _face(comparison: Comparison) -> Mask:
    """Mark the run of columns that agrees best. A product stands upright, so its faces lie side by side."""
    totals = np.append(0, np.cumsum(comparison.agreeing.sum(axis=0) - 0.7 * comparison.differing.sum(axis=0)))
    bounds = np.arange(len(totals))
    wide = bounds - bounds[:, None] >= NARROWEST_FACE * bounds[-1]
    first, last = np.unravel_index(np.where(wide, totals - totals[:, None], -np.inf).argmax(), wide.shape)
    return np.asarray((bounds[:-1] >= first) & (bounds[:-1] < last))


def _recolored(seen: Floats, predicted: Floats, neutral: Floats) -> Mask:
    """Find where both pictures have a clear color, of hues that no light or camera turns into each other."""
    ours, theirs = ((red + 1j * yellow) for red, yellow in (_chroma(seen - neutral), _chroma(predicted - neutral)))
    turned = (np.minimum(np.abs(ours), np.abs(theirs)) > COLORFUL) & (np.abs(np.angle(ours * theirs.conj())) > TURNED)
    return cv2.morphologyEx(turned.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)) > 0


def _unexplained(region: Mask, seen: Floats, wanted: Floats, excess: Floats, highlights: Mask) -> Floats:
    """Weigh a differing region's cells from 0 to 1. Glare only adds white light, and colors show through it."""
    added = np.interp(excess.min(axis=2), BRIGHTER, (0, 1)).astype(np.float32)
    clear = region * (1 - cv2.dilate(added, np.ones((3, 3), np.uint8)))
    through = max(
        _correlation([luma(seen)], [luma(wanted)], clear), _correlation(_chroma(seen), _chroma(wanted), region * 1.0)
    )
    has_core = (region & highlights).any()
    return np.asarray((clear if has_core else region) * np.interp(through, SHOWS_THROUGH, (1, 0)))


def _chroma(cells: Floats) -> list[Floats]:
    red, green, blue = cv2.split(cells)
    return [red - green, (red + green) / 2 - blue]


def _correlation(ours: list[Floats], theirs: list[Floats], weight: Floats) -> float:
    """Correlate the edges of some planes, less what chance gives so few cells."""
    first = np.array([edges(plane, PHOTO_NOISE) for plane in ours])
    second = np.array([edges(plane, SWATCH_NOISE) for plane in theirs])
    energy = (first * first * weight).sum() * (second * second * weight).sum()
    return float((first * second * weight).sum() / np.sqrt(energy + 1e-6) - 0.5 / np.sqrt(weight.sum() + 1))
