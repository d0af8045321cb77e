"""The geometric check for what is not flat: two views of a scene or a solid share a fundamental matrix."""

import cv2
import numpy as np

from rehue_server.retrieval.keypoints import TWIST, Keypoints, agree
from rehue_server.retrieval.verification import FARTHEST, Verified, one_to_one, ratio_test
from rehue_shared.arrays import Floats, Integers
from rehue_shared.records import record

MOST_PAIRS = 300  # the closest are compared with each other, which takes time by the square
NEARBY = 0.25  # in the reference's longer side: within this, even a deep scene moves about alike
NEIGHBORS = 3  # pairs nearby that must agree with a pair. An epipolar line alone lets too many false ones through
TOLERANCE = 0.007  # from an epipolar line, in longer sides: positions come rounded to 256ths
FEWEST = 8  # sure pairs: a fundamental matrix fits any seven
MOST_ALIKE = 2000  # ambiguous pairs that are tried
CLOSE = 0.05  # sure pairs within this distance have about equal say in a prediction
REACH, STRAY = 0.025, 0.15  # how far a prediction may miss: this much, and this share of the way to a sure pair


@record
class Pairs:
    """Features that show the same points of one rigid scene."""

    in_photo: Integers
    in_reference: Integers


def verify_epipolar(photo: Keypoints, reference: Keypoints, distances: Floats, plane: Verified | None) -> Pairs | None:
    """Find the like features that agree with their neighbors and with one epipolar geometry, if enough do.

    The inliers of a `plane` count as sure: on a facade of like windows, few pass the ratio test.
    """
    ours, theirs = _supported(photo, reference, *one_to_one(photo, reference, *ratio_test(distances, MOST_PAIRS)))
    if plane:
        ours, theirs = np.append(plane.in_photo, ours), np.append(plane.in_reference, theirs)
        ours, theirs = one_to_one(photo, reference, ours, theirs)
    if len(ours) < FEWEST:
        return None
    ours, theirs = _grown(photo, reference, ours, theirs, distances)
    if len(ours) < FEWEST:
        return None
    here, there = (np.column_stack([at.real, at.imag]) for at in (photo.places[ours], reference.places[theirs]))
    # Not the USAC methods: they give up on a scene that is one plane, as a facade is.
    matrix, inlying = cv2.findFundamentalMat(256 * here, 256 * there, cv2.FM_RANSAC, 256 * TOLERANCE, 0.999, 1000)
    if matrix is not None:
        ours, theirs = ours[inlying.ravel() > 0], theirs[inlying.ravel() > 0]
    return Pairs(ours, theirs)


def _supported(photo: Keypoints, reference: Keypoints, ours: Integers, theirs: Integers) -> tuple[Integers, Integers]:
    """Keep the pairs that several others nearby agree with."""
    rows, places = np.arange(len(ours)), reference.places[theirs]
    links = agree(photo[ours], reference[theirs], rows[:, None], rows) & (np.abs(places[:, None] - places) < NEARBY)
    kept = links.sum(axis=1) >= NEIGHBORS
    kept &= links[:, kept].sum(axis=1) >= NEIGHBORS
    return ours[kept], theirs[kept]


def _grown(
    photo: Keypoints, reference: Keypoints, ours: Integers, theirs: Integers, distances: Floats
) -> tuple[Integers, Integers]:
    """Return the like features that lie where the sure pairs around them predict, the ambiguous ones included."""
    asked, alike = np.divmod(np.flatnonzero(distances < FARTHEST), distances.shape[1])
    closest = np.argsort(distances[asked, alike], kind="stable")[:MOST_ALIKE]
    asked, alike = asked[closest], alike[closest]
    offsets = reference.places[alike, None] - reference.places[theirs]
    # A similarity for each, fitted to the sure pairs by their nearness. A pair has no say about itself.
    weights = (np.abs(offsets) > 0) / (np.abs(offsets) ** 2 + CLOSE**2) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    center, seen = (weights * offsets).sum(axis=1), weights @ photo.places[ours]
    spread = offsets - center[:, None]
    turn = -(weights * spread.conj()) @ photo.places[ours] / ((weights * np.abs(spread) ** 2).sum(axis=1) + 1e-9)
    expected = turn * reference.frames[alike]
    reach = np.abs(turn) * (REACH + STRAY * np.abs(offsets).min(axis=1).clip(max=NEARBY))
    kept = np.abs(seen + turn * center - photo.places[asked]) < reach
    kept &= np.abs(expected - photo.frames[asked]) < TWIST * np.abs(expected)
    return one_to_one(photo, reference, asked[kept], alike[kept])
