"""How the objects in one photo lie to each other. An outline is (4, 2) corners, clockwise, in fractions."""

from collections.abc import Sequence

import cv2
import numpy as np

from rehue.restore.verify.match import Match
from rehue_shared.arrays import Floats, Mask
from rehue_shared.geometry import SQUARE, head_on, in_view

SAME_PLACE = 0.8  # overlap, as a share of the smaller outline: stacked objects have less, editions cropped apart more
CONTESTED = 0.3  # of their agreeing cells: where objects overlap, only the upper one agrees


def within(outline: Floats, points: Floats, *, grown: float = 1.0) -> Mask:
    """Which of (n, 2) points lie in an outline that is enlarged about its center by the factor `grown`."""
    center = outline.mean(axis=0)
    edges = np.roll(outline, -1, axis=0) - outline
    offsets = ((points - center) / grown + center)[:, None] - outline
    return np.asarray((edges[:, 0] * offsets[..., 1] >= edges[:, 1] * offsets[..., 0]).all(axis=1))


def area_in_photo(outline: Floats) -> float:
    """The share of the photo within an outline."""
    return _overlap(outline, SQUARE)


def same_place(one: Floats, other: Floats) -> bool:
    """Whether two outlines are those of one object."""
    return _overlap(one, other) > SAME_PLACE * min(_area(one), _area(other))


def contest_a_place(one: Match, other: Match) -> bool:
    """Whether two matches explain the same part of the photo, as two printings do that share only their picture."""
    if same_place(one.outline, other.outline):
        return True
    if not _overlap(one.outline, other.outline):
        return False
    return min(_agreeing_on(one, other), _agreeing_on(other, one)) > CONTESTED


def main_first(matches: Sequence[Match]) -> list[Match]:
    """Order objects by how much of the photo each covers. Where two overlap, the one with inliers there is on top."""

    def shown(match: Match) -> float:
        above = (other for other in matches if _inliers_on(other, match) > _inliers_on(match, other))
        return area_in_photo(match.outline) - sum(_overlap(match.outline, other.outline) for other in above)

    return sorted(matches, key=shown, reverse=True)


def reading_order(outlines: Sequence[Floats], aspect: float) -> list[int]:
    """Order outlines in rows from the top, each from the left, as one reads when most of the objects stand upright.

    `aspect` is the photo's width over its height.
    """
    corners = np.array(outlines) @ (aspect, 1j)
    across = corners[:, 1] - corners[:, 0] + corners[:, 2] - corners[:, 3]
    heights = np.abs(corners[:, 3] - corners[:, 0] + corners[:, 2] - corners[:, 1]) / 2
    directions = across / np.abs(across)
    upright = np.abs(np.angle(directions[:, None] / directions)) < np.pi / 4
    usual = upright[upright.sum(axis=1).argmax()]
    # Objects that lie every which way show no order of their own, so the photo's axes decide.
    direction = directions[usual].sum() if usual.mean() > 0.5 else 1
    places = corners.mean(axis=1) * np.conj(direction) / abs(direction)
    left, order = list(np.argsort(places.imag)), []
    while left:
        row = [left.pop(0)]
        # A row grows by its nearest neighbor, so it may slant or bend with the perspective.
        while beside := [
            index
            for index in left
            for nearest in [min(row, key=lambda member: abs(places[member].real - places[index].real))]
            if abs(places[index].imag - places[nearest].imag) < min(heights[index], heights[nearest]) / 2
        ]:
            left.remove(beside[0])
            row.append(beside[0])
        order += sorted(row, key=lambda index: places[index].real)
    return [int(index) for index in order]


def _agreeing_on(match: Match, other: Match) -> float:
    """The share of a match's agreeing cells that fall on agreeing cells of the other."""
    if not (match.identity and other.identity and match.identity.agreeing.any()):
        return 0.0
    ours, theirs = match.identity.agreeing, other.identity.agreeing
    there = head_on(theirs.astype(np.uint8), np.linalg.inv(other.placement) @ match.placement, *ours.shape[::-1])
    inside = in_view(None, np.linalg.inv(other.placement) @ match.placement, *ours.shape[::-1])
    return float((there * inside)[ours].mean())


def _inliers_on(match: Match, other: Match) -> float:
    return match.inliers * float(within(other.outline, match.points).sum()) / max(len(match.points), 1)


def _overlap(one: Floats, other: Floats) -> float:
    """Clip one outline by the other (Sutherland and Hodgman). OpenCV's function fails on outlines that nearly meet."""
    polygon, corners = (one @ (1, 1j)).tolist(), (other @ (1, 1j)).tolist()
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        depths = [((point - start) * (end - start).conjugate()).imag for point in polygon]
        clipped = []
        for index, (point, depth) in enumerate(zip(polygon, depths, strict=True)):
            before, depth_before = polygon[index - 1], depths[index - 1]
            if (depth < 0) != (depth_before < 0):
                clipped.append(before + (point - before) * depth_before / (depth_before - depth))
            if depth >= 0:
                clipped.append(point)
        polygon = clipped
    return abs(sum((polygon[index - 1].conjugate() * point).imag for index, point in enumerate(polygon))) / 2


def _area(outline: Floats) -> float:
    return cv2.contourArea(outline.astype(np.float32))
