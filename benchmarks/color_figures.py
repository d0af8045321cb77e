"""How near a restored photo is to its reference, and how much of the photo and of a mark on the object is left."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.color import delta_e, to_floats, to_lab
from rehue_shared.geometry import SQUARE, head_on, in_view
from rehue_shared.images import open_image

BLOWN = 245
CLEARANCE = 1.15  # the surroundings begin outside the object's outline, enlarged by this factor
LEAST_PIXELS = 1000  # of surroundings, for their detail to be measured
WILD_SIDE = 320  # at which the wild photos are scored
GHOST_CLEARANCE = 6  # pixels beside an object's mask that still count as the object
GHOST_BLUR = 3  # in pixels: a ghost is a patch, and noise is none


@dataclass(frozen=True)
class PlacedObject:
    """A photo with the true place of its object, and the part of the reference that lies there."""

    photo: Bytes
    corners: Floats
    reference: Bytes
    before: Bytes
    """The photo's object, head-on at the reference's size."""
    scored: Mask
    """Its pixels that are within the photo and not blown out."""

    @classmethod
    def of(cls, photo: Bytes, corners: Floats, reference: Bytes) -> Self:
        """Prepare to score results of `photo`, whose object has (4, 2) corners in fractions."""
        before = _rectified(photo, corners, reference)
        shown = in_view(None, _placement(corners), reference.shape[1], reference.shape[0])
        return cls(photo, corners, reference, before, shown & (before.min(axis=2) < BLOWN))

    def object_figures(self, after: Bytes) -> dict[str, float]:
        """Score a corrected head-on view."""
        errors = [
            np.square(view.astype(np.float32) - self.reference)[self.scored].mean() for view in (after, self.before)
        ]
        return {
            "nmse": float(errors[0] / errors[1]),
            "worse": float(errors[0] > errors[1]),
            "delta_e": _color_difference(after, self.reference, self.scored),
            "detail": _detail(self.before, after, self.scored),
        }

    def figures(self, result: Bytes) -> dict[str, float]:
        """Score a corrected photo: its object, and its surroundings."""
        outline = self.corners * self.photo.shape[1::-1]
        cleared = outline.mean(axis=0) + CLEARANCE * (outline - outline.mean(axis=0))
        around = cv2.fillConvexPoly(np.ones(result.shape[:2], np.uint8), cleared.astype(np.int32), 0) > 0
        was, now = (np.maximum.reduce(cv2.split(pixels))[around] for pixels in (self.photo, result))
        clipped = ((was < 235) & (now >= 250)) | ((was > 20) & (now <= 5))
        return self.object_figures(_rectified(result, self.corners, self.reference)) | {
            "background_detail": _detail(self.photo, result, around) if len(was) >= LEAST_PIXELS else 1.0,
            "background_clipped": float(clipped.sum() / max(len(was), 1)),
        }


def mark_kept(photos: tuple[Bytes, Bytes], results: tuple[Bytes, Bytes], spot: tuple[int, ...]) -> float:
    """The share of a mark's color difference that is left. Pairs are (plain, marked), and `spot` is x, y and radius."""
    x, y, radius = spot
    middle = cv2.circle(np.zeros(photos[0].shape[:2], np.uint8), (x, y), radius * 3 // 4, 1, cv2.FILLED) > 0
    return min(1.0, _color_difference(*results, middle) / _color_difference(*photos, middle))


def wild_figures(folder: Path, truth: dict[str, str], before: Bytes, after: Bytes) -> dict[str, float]:
    """Score a restored photo of wild/restore, given at WILD_SIDE with its row of truth.csv, as far as its truth allows.

    Scenes and masked objects have `ghost`. Photos with an unspoiled view have `delta_e` and `delta_e_before`.
    """

    def read(path: Path) -> Bytes:
        return cv2.resize(open_image(path).preview(WILD_SIDE).pixels, before.shape[1::-1], interpolation=cv2.INTER_AREA)

    figures = {}
    everywhere = np.ones(before.shape[:2], bool)
    if (mask := folder / "objects" / f"{truth['photo']}.png").exists():
        grown = cv2.dilate(read(mask)[..., 0], np.ones((3, 3), np.uint8), iterations=GHOST_CLEARANCE)
        figures["ghost"] = ghost(before, after, grown == 0)
    elif truth["group"] in ("shoots", "places"):
        figures["ghost"] = ghost(before, after, everywhere)
    if (target := folder / "targets" / f"{truth['photo']}.jpg").exists():
        unspoiled = read(target)
        figures["delta_e"] = _color_difference(after, unspoiled, everywhere)
        figures["delta_e_before"] = _color_difference(before, unspoiled, everywhere)
    return figures


def ghost(before: Bytes, after: Bytes, where: Mask) -> float:
    """How much of a change depends on place: the 99th percentile, in CIELAB, of what no smooth map of colors gives."""
    red, green, blue = 2 * np.sqrt(before[where].T / 255) - 1
    terms = np.polynomial.legendre.legvander3d(red, green, blue, (3, 3, 3))
    result = to_lab(to_floats(after[where]))
    by_place = np.zeros(before.shape, np.float32)
    by_place[where] = result - terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ result)[0]
    return float(np.quantile(np.linalg.norm(cv2.GaussianBlur(by_place, (0, 0), GHOST_BLUR)[where], axis=1), 0.99))


def _placement(corners: Floats) -> Floats:
    return cv2.getPerspectiveTransform(SQUARE.astype(np.float32), corners.astype(np.float32))


def _rectified(photo: Bytes, corners: Floats, reference: Bytes) -> Bytes:
    height, width = reference.shape[:2]
    crowding = cv2.contourArea((corners * photo.shape[1::-1]).astype(np.float32)) / (width * height)
    if crowding > 1.4:
        photo = cv2.GaussianBlur(photo, (0, 0), np.sqrt(crowding - 1) / 2)
    return head_on(photo, _placement(corners), width, height)


def _color_difference(first: Bytes, second: Bytes, where: Mask) -> float:
    """Mean CIEDE2000 over blocks of 4×4 pixels, so that blur and a slight misalignment count for little."""
    a, b, inside = (
        cv2.resize(values, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_AREA)
        for values in (to_floats(first), to_floats(second), where.astype(np.float32))
    )
    return float(delta_e(a[inside > 0.99], b[inside > 0.99]).mean())


def _detail(before: Bytes, after: Bytes, where: Mask) -> float:
    """The correlation of two pictures' fine texture."""

    def texture(pixels: Bytes) -> Floats:
        gray = cv2.transform(pixels.astype(np.float32), np.full((1, 3), 1 / 3))
        return np.asarray(cv2.GaussianBlur(gray, (0, 0), 1) - cv2.GaussianBlur(gray, (0, 0), 3))[where]

    a, b = texture(before), texture(after)
    return float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-9))
