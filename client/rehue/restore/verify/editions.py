"""Telling apart references with nearly the same art, which all pass the pixel check."""

import cv2
import numpy as np

from rehue.restore.verify.match import Match
from rehue_shared.geometry import centers, head_on, in_view, reduce_for
from rehue_shared.images import Preview

_OVERSAMPLING = 3


def closeness(match: Match, preview: Preview) -> float:
    """Score a match by its agreement, which sees only gray detail, less the color that no light can explain."""
    if match.swatch is None or match.agreement is None:
        return 0.0
    placement = match.homography @ match.swatch.to_reference
    rows, columns = match.swatch.opaque.shape
    photo = reduce_for(preview.pixels, placement, rows * columns * _OVERSAMPLING**2)
    fine = head_on(photo, placement, columns * _OVERSAMPLING, rows * _OVERSAMPLING)
    shown = match.swatch.opaque & in_view(preview.opaque, placement, columns, rows)
    seen = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA)[shown] / 255
    wanted = match.swatch.pixels[shown]
    light = np.column_stack([np.ones(len(seen)), centers(columns, rows)[shown]])
    errors = []
    for channel in range(3):  # a gain and an offset for each channel, both changing evenly across the object
        terms = np.hstack([light, light * wanted[:, channel, None]])
        errors.append(seen[:, channel] - terms @ np.linalg.lstsq(terms, seen[:, channel])[0])
    return match.agreement - float(np.sqrt(np.mean(np.square(errors)) / (seen.var(axis=0).mean() + 1e-6)))
