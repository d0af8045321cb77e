"""Local features of a reduced copy: RootSIFT, or SURF as the paper has it."""

from collections.abc import Iterable

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers, Mask
from rehue_shared.choices import FeatureKind
from rehue_shared.errors import require_extra
from rehue_shared.heap import keep_freed_memory
from rehue_shared.images import Preview
from rehue_shared.records import record

DESCRIPTOR_LENGTHS = {FeatureKind.SIFT: 128, FeatureKind.SURF: 64}
_SIFT_CONTRAST = 0.015  # low enough for a pale painting; more candidates cost only time, as the best are picked after
_MOST_GAIN = 4.0  # of contrast, by equalizing: more finds features in noise
_SURF_ZOOM = 2.0  # OpenCV's SIFT doubles the image by itself, so this gives SURF the same finest scale
_SURF_WINDOW = 1.5  # mahotas weights the descriptor narrowly; widened so, half as many again match
_SURF_BORDER = 100  # added pixels, without which mahotas drops the keypoints near the edge
_SURF_FEATURES = 1000  # the strongest are described; more take time and are never sent

keep_freed_memory()


@record
class Features:
    """Keypoints and their descriptors, one row each."""

    points: Floats
    """(n, 2) positions, in fractions of width and height."""
    sizes: Floats
    """(n,) diameters, in fractions of the image's longer side."""
    angles: Floats
    """(n,) orientations in turns, 0..1, from the x axis toward the y axis."""
    responses: Floats
    """(n,) the local contrast that the detector found."""
    descriptors: Floats
    """(n, 128) for SIFT or (n, 64) for SURF, float32, of unit length."""

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: slice | Integers | Mask) -> "Features":
        return Features(*(column[rows] for column in vars(self).values()))

    @classmethod
    def join(cls, parts: Iterable["Features"]) -> "Features":
        """Put sets of features one after another."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def best_first(self, scores: Floats) -> "Features":
        """Order the features by falling score."""
        return self[np.argsort(-scores, kind="stable")]


def extract_features(
    preview: Preview, kind: FeatureKind, *, pixels: int, equalized: bool = False, most_enlarged: float = 1.0
) -> Features:
    """Return all features of a gray copy of at most `pixels` pixels, optionally with its local contrast evened out."""
    gray = cv2.cvtColor(preview.pixels, cv2.COLOR_RGB2GRAY)
    if preview.opaque is not None:
        gray[~preview.opaque] = 128  # what lies under transparent pixels is no part of the picture
    detect, zoom = (_sift, 1.0) if kind is FeatureKind.SIFT else (_surf, _SURF_ZOOM)
    gray = _resize(gray, zoom * min(most_enlarged, (pixels / gray.size) ** 0.5))
    return detect(cv2.createCLAHE(_MOST_GAIN, (4, 4)).apply(gray) if equalized else gray)


def _resize(gray: Bytes, scale: float) -> Bytes:
    size = [max(1, round(side * scale)) for side in gray.shape[::-1]]
    return cv2.resize(gray, size, interpolation=cv2.INTER_AREA if scale <= 1 else cv2.INTER_CUBIC)


def _sift(gray: Bytes) -> Features:
    detector = cv2.SIFT.create(contrastThreshold=_SIFT_CONTRAST, enable_precise_upscale=True)
    keypoints, histograms = detector.detectAndCompute(gray, None)
    if not keypoints:
        histograms = np.empty((0, 128), np.float32)
    x, y, size, degrees, response = np.reshape([(*k.pt, k.size, k.angle, k.response) for k in keypoints], (-1, 5)).T
    roots = np.sqrt(histograms / np.maximum(histograms.sum(axis=1, keepdims=True), 1))  # Arandjelović and Zisserman
    return _in_fractions(gray, x, y, size, degrees / 360, response, roots)


def _surf(gray: Bytes) -> Features:
    require_extra("surf", "mahotas")
    from mahotas.features import surf

    keypoints = surf.interest_points(gray, initial_step_size=2, max_points=_SURF_FEATURES)
    keypoints[:, 2] *= _SURF_WINDOW
    keypoints[:, :2] += _SURF_BORDER
    found = surf.descriptors(np.pad(gray, _SURF_BORDER, mode="edge"), keypoints)
    y, x, scale, determinant, _, radians = found[:, :6].T
    turns = -radians / (2 * np.pi)
    return _in_fractions(gray, x - _SURF_BORDER, y - _SURF_BORDER, scale * 2, turns, determinant**0.5, found[:, 6:])


def _in_fractions(
    gray: Bytes, x: Floats, y: Floats, size: Floats, turns: Floats, response: Floats, descriptors: Floats
) -> Features:
    points = (np.column_stack([x, y]) + 0.5) / gray.shape[::-1]
    return Features(points, size / max(gray.shape), turns % 1, response, descriptors.astype(np.float32))
