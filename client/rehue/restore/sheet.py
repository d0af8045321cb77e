"""The sheet of a restored photo: before and after, beside what was matched and fitted."""

from collections.abc import Sequence

import cv2
import numpy as np

from rehue.corrections.base import Correction
from rehue.rendering import render_pixels
from rehue.rendering.sheet import PAPER, captioned
from rehue.restore.verify.match import Match
from rehue_shared.arrays import Bytes
from rehue_shared.color import to_bytes

DRAWN = (0, 255, 120)

SMALLEST = 480  # pixels along a panel's longer side, so that its caption can be read


def compare_sheet(before: Bytes, after: Bytes, matches: Sequence[Match], correction: Correction) -> Bytes:
    """Lay out before, swatch and after over the matches and the fit, each in the shape of the (H, W, 3) photo."""
    if (scale := SMALLEST / max(before.shape)) > 1:
        before, after = (cv2.resize(pixels, None, fx=scale, fy=scale) for pixels in (before, after))
    height, width = before.shape[:2]
    change = np.clip(128 + after.astype(int) - before, 0, 255).astype(np.uint8)
    references = np.full_like(before, PAPER)
    for index, match in enumerate(matches):
        _draw_reference(references[:, index * width // len(matches) : (index + 1) * width // len(matches)], match)
    sent = "Swatch" if matches[0].colors is None else "Reference's colors at the keypoints"
    drawn, inliers = sum(len(match.points) for match in matches), sum(match.inliers for match in matches)
    rows = [
        [captioned(before, "Before"), captioned(references, sent), captioned(after, "After")],
        [
            captioned(_with_matches(before, matches), f"Matches: {drawn} of {inliers} drawn"),
            captioned(
                render_pixels(np.full((height, width, 3), 128, np.uint8), correction), "Correction, on plain gray"
            ),
            captioned(change, "After minus before"),
        ],
    ]
    return np.vstack([np.hstack(row) for row in rows])


def _draw_reference(panel: Bytes, match: Match) -> None:
    """Draw what the server sent of a reference: its swatch as large as fits, or its colors where they were sampled."""
    height, width = panel.shape[:2]
    if match.colors is not None:
        for point, color in zip((match.points * (width, height)).astype(int), match.colors, strict=True):
            cv2.circle(panel, point.tolist(), max(width, height) // 60, color.tolist(), cv2.FILLED, cv2.LINE_AA)
    elif match.swatch and panel.size:
        cells = np.where(match.swatch.opaque[..., None], to_bytes(match.swatch.pixels), np.array(PAPER, np.uint8))
        scale = min(width / cells.shape[1], height / cells.shape[0])
        rows, columns = (max(1, int(side * scale)) for side in cells.shape[:2])
        window = panel[(height - rows) // 2 :, (width - columns) // 2 :][:rows, :columns]
        window[:] = cv2.resize(cells, (columns, rows), interpolation=cv2.INTER_NEAREST)


def _with_matches(photo: Bytes, matches: Sequence[Match]) -> Bytes:
    drawn = photo // 2
    size = photo.shape[1::-1]
    for match in matches:
        cv2.polylines(drawn, [np.rint(match.outline * size).astype(np.int32)], True, DRAWN, 2, cv2.LINE_AA)
        for point in (match.points * size).astype(int):
            cv2.circle(drawn, point.tolist(), 5, DRAWN, 1, cv2.LINE_AA)
    return drawn
