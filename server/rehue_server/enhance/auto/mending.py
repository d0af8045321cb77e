"""Undo a photo's faults: propose, retrieve, sample, rank."""

import numpy as np

from rehue_server.enhance.auto.anchors import anchor
from rehue_server.enhance.auto.costs import rank
from rehue_server.enhance.auto.model import Model
from rehue_server.enhance.auto.neighbors import follow_neighbors
from rehue_shared.adjustment.controls import STRIDES, Controls, adjust, bounded
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import PEAKS, VIVID

GATE = (-0.9, -0.3)
"""The fault scores below which a photo is left alone, and above which it gets the whole proposal.

Higher spares more good photos and mends fewer bad ones. Wider steadies bursts, but leaves more for a second pass.
"""
_BLANK = (0.01, 0.03)  # the range of levels of a picture with nothing to bring out, and of one with something
_GRAY_SPREAD = 3.5 / 255  # between channels: what compression adds to a gray photo
_TONAL = 1 - np.array(Controls(temperature=1, tint=1, saturation=1), np.float32)
_SCALES = np.array([0.92, 1, 1.08, 1.2], np.float32)[:, None]  # of the proposal, to sample along it
_TOWARD_NEIGHBORS = 0.15  # of the way: another photo's tones are a hint, no more
_AROUND = 0.2  # of a stride, to sample each control both ways


def mend(colors: Floats, model: Model, *, eagerness: float = 0) -> Floats:
    """Return the settings (9,) that undo the faults of a core's colors (214, 3): zeros if there are none."""
    (proposal,), (score,) = model.network.read(colors[None])
    need = np.interp(score + eagerness, GATE, (0, 1)) * np.interp(np.ptp(colors[PEAKS], axis=0).max(), _BLANK, (0, 1))
    if not need:
        return np.zeros(len(STRIDES), np.float32)
    proposal = bounded(need * proposal * allowed(colors))
    hints = proposal + _TOWARD_NEIGHBORS * (follow_neighbors(colors, proposal, model) - proposal)
    around = proposal + _AROUND * np.concatenate([np.diag(STRIDES), -np.diag(STRIDES)])
    candidates, _, costs = try_out(colors, np.concatenate([_SCALES * proposal, hints, around]), proposal, model)
    # Averaging by merit, unlike taking the winner, does not jump between the shots of a burst.
    merits = np.exp(costs.min() - costs)
    best = merits @ candidates / merits.sum()
    return bounded((best + need * (anchor(colors, best) - best)) * allowed(colors))


def try_out(colors: Floats, candidates: Floats, proposal: Floats, model: Model) -> tuple[Floats, Floats, Floats]:
    """Return the candidates as far as they are allowed, the core's colors under each, and their costs."""
    candidates = bounded(candidates * allowed(colors))
    adjusted = np.ascontiguousarray(adjust(colors, np.vstack([proposal, candidates]))).clip(0, 1)
    return candidates, adjusted[1:], rank(colors, adjusted[1:], adjusted[0], model.network)


def allowed(colors: Floats) -> Floats:
    """Return 1 for each control that may move, and 0 for the others: a gray photo stays gray."""
    return _TONAL if np.ptp(colors[VIVID], axis=1).max() <= _GRAY_SPREAD else np.ones_like(_TONAL)
