"""Which of some near twins the photo shows, judged in a window where they differ."""

from collections.abc import Sequence

import cv2
import numpy as np

from rehue.restore.verify.match import Match
from rehue.restore.verify.photo import Photo, grown
from rehue.restore.verify.photometry import Photometry
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.color import luma, to_floats
from rehue_shared.comparison import blur, likeness
from rehue_shared.geometry import SQUARE, cells_of_object, centers, in_view, is_plausible, project
from rehue_shared.records import record
from rehue_shared.swatch import Box, box_matrix

BLURS = (0.6, 1.0, 1.6, 2.4)  # in a patch's pixels: how much softer than the reference the photo may be
SHOWN = 0.25  # the least share of a window that must lie within the photo, on the face that agrees
WHOLE = 0.35  # a window of this share of the reference shows the light by itself, and several faces of a solid
VARYING = 1.0  # the difference in evened-out contrast from which two patches have other strokes
NOISE = 0.015  # of the photo's and the patch's coding
STIFFNESS = 7.0  # in pixels: the reach of a local shift, which is wider than a character
SLACK = 4  # pixels by which the swatch's alignment may miss the window
BROAD = 0.3  # the weight of broad colors beside strokes
VISIBLE = 0.02  # two patches that differ nowhere by this much, as the photo would show them, are alike here
NEARER = 0.7  # how far the photo must lie on the way from a twin's patch to the best one's
MISFIT = 0.6  # of the evened-out contrast: the most that the photo's strokes may differ anywhere from the best patch's
FACE_MISFIT = 1.2  # for a solid, the mean error over the mean difference: its twins were shot from other angles


@record
class Reading:
    """What one window says."""

    likenesses: Floats
    """Each patch's correlation with the photo."""
    standing: list[int]
    """The patches that the photo does not speak against, the best first."""
    fits: bool
    """Whether the best is what the photo shows. If not, it is hidden here, or the library lacks this twin."""


def read_window(photo: Photo, match: Match, window: Box, patches: Sequence[Bytes]) -> Reading:
    """Compare sRGB patches with the photo in a window, which is in fractions of the match's reference."""
    assert match.identity is not None, "only a match that passed the pixel check has twins"
    rows, columns = patches[0].shape[:2]
    places = project(np.linalg.inv(box_matrix(match.box)) @ box_matrix(window), centers(columns, rows))
    sharp = np.array([match.identity.photometry.predict(to_floats(patch), places) for patch in patches])
    seen, shown = _aligned(photo, match.homography @ box_matrix(window), sharp)
    is_whole = np.prod(np.subtract(window[2:], window[:2])) > WHOLE
    if is_whole:  # the light was fitted to one twin's colors, and here those are in question
        sharp = np.array([_lit_like(seen, to_floats(patch), shown) for patch in patches])
    # An outline's edge depends on what lies behind it.
    face = cv2.erode(match.identity.face.astype(np.uint8), np.ones((3, 3), np.uint8), borderValue=0) > 0
    column, row = np.moveaxis((places.clip(0, 0.999) * face.shape[::-1]).astype(int), -1, 0)
    shown &= face[row, column]
    likenesses = likeness(seen[None], sharp)[0]
    if shown.mean() < SHOWN:
        return Reading(likenesses, list(range(len(patches))), fits=False)
    seen, likeliest = blur(seen, BLURS[0]), sharp[likenesses.argmax()]
    sigma = min(BLURS, key=lambda sigma: _error(seen, blur(likeliest, sigma), shown))
    soft = np.array([blur(patch, sigma) for patch in sharp])
    ours, theirs = _emphasized(seen), np.array([_emphasized(patch) for patch in soft])
    order = np.argsort([_error(ours, patch, shown) for patch in theirs])
    gain, offset = _exposure(ours, theirs[order[0]], shown)
    residual = (ours - gain * theirs[order[0]] - offset) * shown[..., None]
    differences = gain * (theirs[order[0]] - theirs) * shown[..., None]
    beaten = [other for other in order[1:] if _nearer(residual, differences[other]) > NEARER]
    standing = [int(patch) for patch in order if patch not in beaten]
    if not beaten:
        return Reading(likenesses, standing, fits=False)
    if match.is_product or (match.identity.is_product and is_whole):
        misfit = max(_mean_misfit(residual, differences[other]) for other in beaten) / FACE_MISFIT
    else:
        misfit = _other_strokes(seen, soft[order], shown) / MISFIT
    return Reading(likenesses, standing, fits=misfit < 1)


def _aligned(photo: Photo, placement: Floats, patches: Floats) -> tuple[Floats, Mask]:
    """Resample the photo on a patch's pixels, lined up with the patch that is most like it."""
    rows, columns = patches.shape[1:3]
    padded = placement @ box_matrix((-SLACK / columns, -SLACK / rows, 1 + SLACK / columns, 1 + SLACK / rows))
    if not is_plausible(padded):
        return np.zeros_like(patches[0]), np.zeros((rows, columns), bool)
    size = columns + 2 * SLACK, rows + 2 * SLACK
    window = photo.window(grown(project(padded, SQUARE), 1.1), 2 * size[0] * size[1])
    around = cells_of_object(window.preview.pixels, window.from_photo @ padded, *size)
    gray, grays = _contrast(around), [_contrast(patch) for patch in patches]
    scores = np.array([cv2.matchTemplate(gray, each, cv2.TM_CCOEFF_NORMED) for each in grays])
    best, down, across = np.unravel_index(scores.argmax(), scores.shape)
    places = np.dstack(np.meshgrid(np.arange(columns) + across, np.arange(rows) + down)).astype(np.float32)
    places += _bending(gray, grays[best], places)
    seen = cv2.remap(around, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return seen, in_view(window.preview.opaque, window.from_photo @ placement, columns, rows)


def _bending(around: Floats, patch: Floats, places: Floats) -> Floats:
    """Follow a lens or a bent cover by Lucas and Kanade's flow: too smooth to bend one character into another."""
    flow, (down, across) = np.zeros_like(places), np.array(np.gradient(patch))
    xx, xy, yy = (blur(product, STIFFNESS) for product in (across * across, across * down, down * down))
    xx, yy = xx + 0.01, yy + 0.01
    for _ in range(4):
        error = patch - cv2.remap(around, places + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        x, y = blur(error * across, STIFFNESS), blur(error * down, STIFFNESS)
        flow += np.dstack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)[..., None]
    return flow.clip(-SLACK / 2, SLACK / 2)


def _lit_like(seen: Floats, patch: Floats, shown: Mask) -> Floats:
    return Photometry.fit(seen, patch, shown + 1e-4).predict(patch, centers(*shown.shape[::-1]))


def _contrast(pixels: Floats) -> Floats:
    """Even out the fine detail, so that faint lettering lines up as well as a strong edge beside it."""
    detail = blur(luma(pixels), 0.8) - blur(luma(pixels), 3.0)
    return np.asarray(detail / np.sqrt(blur(detail * detail, 3.0) + (NOISE / 2) ** 2))


def _emphasized(pixels: Floats) -> Floats:
    """Weigh strokes above broad colors, of which the light leaves less certain."""
    return np.asarray(pixels - (1 - BROAD) * blur(pixels, 4.0))


def _exposure(seen: Floats, patch: Floats, shown: Mask) -> tuple[float, float]:
    """Fit a shadow or a sheen on the window: one gain and one offset, so that colors still count."""
    x, y = patch[shown].ravel(), seen[shown].ravel()
    gain = np.clip(np.dot(x - x.mean(), y - y.mean()) / (x.var() * len(x) + 1e-6), 0.4, 1.6)
    return float(gain), float(y.mean() - gain * x.mean())


def _error(seen: Floats, patch: Floats, shown: Mask) -> float:
    gain, offset = _exposure(seen, patch, shown)
    return float(np.square(seen - gain * patch - offset)[shown].mean())


def _other_strokes(seen: Floats, patches: Floats, shown: Mask) -> float:
    """Return the largest difference in shape from the first patch. Detail that all the patches share counts half."""
    ours, theirs = _contrast(seen), np.array([_contrast(patch) for patch in patches])
    varying = blur(np.abs(theirs - theirs[0]).max(axis=0), 1.0) > VARYING
    weight = np.where(cv2.dilate(varying.astype(np.uint8), np.ones((7, 7), np.uint8)), 1, 0.5)
    inner = cv2.erode(shown.astype(np.uint8), np.ones((7, 7), np.uint8), borderValue=0)
    return float((np.sqrt(blur(np.square(ours - theirs[0]), 1.2)) * weight * inner).max())


def _nearer(residual: Floats, difference: Floats) -> float:
    """Where the photo lies between a rival, at 0, and the best patch, at 1, on the pixels that set them apart."""
    if _peak(difference) < VISIBLE:
        return 0.5
    weight = _telling(difference)
    return float(1 + (residual * difference * weight).sum() / (difference * difference * weight).sum())


def _mean_misfit(residual: Floats, difference: Floats) -> float:
    weight = _telling(difference)
    return float(np.sqrt((residual * residual * weight).sum() / (difference * difference * weight).sum()))


def _telling(difference: Floats) -> Floats:
    """Weigh the pixels so that the coding error of all the others does not add up."""
    return np.asarray((difference * difference).sum(axis=2, keepdims=True))


def _peak(difference: Floats) -> float:
    return float(_strength(difference).max())


def _strength(difference: Floats) -> Floats:
    """Map the local error in brightness and, at half the weight, in color: cameras blur and shift colors more."""
    brightness = luma(difference)
    color = np.square(difference - brightness[..., None]).mean(axis=2)
    return np.sqrt(blur(brightness * brightness + color / 4, 1.0))
