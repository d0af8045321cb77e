"""Choose, among ranked candidates, the best ones that a person could tell apart."""

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.color import ciede2000, to_lab

VISIBLE = 2.5  # mean ΔE00, a little over a just noticeable difference; more leaves fewer variants to offer
_COLORS = 72  # compared in each candidate; more would steady the mean and slow the reply


def distinct(rendered: Floats, count: int) -> list[int]:
    """Return the indices of up to `count` candidates: the first, then each that differs visibly from all kept so far.

    `rendered` is (candidates, colors, 3) in 0..1: the photo's color samples as each candidate paints them, best first.
    """
    kept = [0]
    if count == 1:
        return kept
    lab = to_lab(rendered[:, :: max(rendered.shape[1] // _COLORS, 1)].clip(0, 1))
    left = np.arange(1, len(lab))
    while len(kept) < count:
        left = left[ciede2000(lab[left], lab[kept[-1]]).mean(axis=1) >= VISIBLE]
        if not len(left):
            break
        kept.append(int(left[0]))
    return kept
