"""Tell whether two frames show one scene, whatever their exposure and cast, and pair the colors that both show."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.color import to_bytes, to_floats

_THUMBNAIL = (32, 32)
_SAME_FRAMING = 0.85  # correlation of the thumbnails' edges; lower pairs colors that have moved
_FEATURES = 300
_RATIO = 0.8  # Lowe's test
_LEAST_INLIERS = 16  # any seven matches fit some epipolar geometry, and chance adds a few
_TOLERANCE = 2.0  # pixels of the preview
_CLIPPED = 0.98
_FLARE = 0.08  # added to each channel before its logarithm, so that the shadows' noise has no hue
_OTHER_COLORS = 0.7  # of the spread of hues; lower parts a product's colorways sooner, and a scene under two lamps too
_CURVE_ERROR = 0.03  # the spread of hues that a tone curve gives to a gray scene with a cast


@dataclass(frozen=True, eq=False)
class View:
    """What is kept of a frame in order to compare it: about 50 KB."""

    thumbnail: Bytes
    """(1024, 3): the frame's colors on a grid."""
    layout: Floats
    """The thumbnail's edges as a unit vector. Similar frames have a large dot product."""
    points: Floats
    """(n, 2): SIFT keypoints."""
    descriptors: Bytes
    colors: Bytes
    """(n, 3): the color around each keypoint."""

    @classmethod
    def of(cls, preview: Bytes) -> Self:
        # Ranks of brightness are the same under any exposure and tone curve.
        ranks = cv2.equalizeHist(cv2.cvtColor(preview, cv2.COLOR_RGB2GRAY))
        edges = np.ravel(np.gradient(cv2.resize(to_floats(ranks), _THUMBNAIL, interpolation=cv2.INTER_AREA)))
        keypoints, descriptors = cv2.SIFT_create(_FEATURES).detectAndCompute(ranks, None)
        points = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
        columns, rows = points.astype(int).T
        return cls(
            cv2.resize(preview, _THUMBNAIL, interpolation=cv2.INTER_AREA).reshape(-1, 3),
            edges / (np.linalg.norm(edges) + 1e-6),
            points,
            to_bytes(_unit(descriptors) * 2) if keypoints else np.empty((0, 128), np.uint8),
            cv2.blur(preview, (7, 7))[rows, columns],
        )


def shared_colors(first: View, second: View) -> tuple[Floats, Floats] | None:
    """Return the colors (n, 3) that the same things have in each frame, or None if the frames show different scenes."""
    if first.layout @ second.layout > _SAME_FRAMING:
        pairs = to_floats(first.thumbnail), to_floats(second.thumbnail)
    else:
        ours, theirs = _inliers(first, second)
        if len(ours) < _LEAST_INLIERS:
            return None
        pairs = to_floats(first.colors[ours]), to_floats(second.colors[theirs])
    return None if _is_recolored(np.stack(pairs)) else pairs


def _is_recolored(pairs: Floats) -> bool:
    """Whether colors (2, n, 3) differ as no light makes them, like one product in red and in blue.

    A light shifts all logarithms of color ratios alike, and so leaves their spread about the mean as it was.
    """
    logs = np.log(pairs[:, pairs.max(axis=(0, 2)) < _CLIPPED] + _FLARE)
    if not logs.size:
        return False
    hues = logs - logs.mean(axis=2, keepdims=True)
    hues -= hues.mean(axis=1, keepdims=True)
    return bool((hues[0] - hues[1]).std() > _OTHER_COLORS * hues.std(axis=(1, 2)).max() + _CURVE_ERROR)


def _inliers(first: View, second: View) -> tuple[Integers, Integers]:
    """Return the indices of mutual nearest neighbors that agree on one epipolar geometry."""
    none = np.empty(0, int)
    if min(len(first.points), len(second.points)) < _LEAST_INLIERS:
        return none, none
    distances = 1 - _unit(first.descriptors) @ _unit(second.descriptors).T
    theirs, (nearest, runner_up) = distances.argmin(axis=1), np.partition(distances, 1, axis=1)[:, :2].T
    mutual = distances.argmin(axis=0)[theirs] == np.arange(len(theirs))
    ours = np.flatnonzero(mutual & (nearest < _RATIO**2 * runner_up))
    ours = ours[np.unique(first.points[ours], axis=0, return_index=True)[1]]  # SIFT repeats a point for each direction
    if len(ours) < _LEAST_INLIERS:
        return none, none
    geometry, agree = cv2.findFundamentalMat(first.points[ours], second.points[theirs[ours]], cv2.FM_RANSAC, _TOLERANCE)
    ours = ours if geometry is None else ours[agree.ravel() > 0]  # there is none where the camera has not moved
    return ours, theirs[ours]


def _unit(descriptors: Floats | Bytes) -> Floats:
    vectors = descriptors.astype(np.float32)
    unit: Floats = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
    return unit
