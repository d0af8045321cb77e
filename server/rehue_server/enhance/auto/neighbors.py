"""Retrieve the good photos that are most like a mended one, and propose to finish it as each of them was finished."""

import numpy as np

from rehue_server.enhance.auto.features import describe
from rehue_server.enhance.auto.fitting import fit_settings
from rehue_server.enhance.auto.model import Model
from rehue_shared.adjustment.controls import adjust
from rehue_shared.arrays import Floats
from rehue_shared.color import luma, to_floats
from rehue_shared.signature.core import LADDER, PALETTE

NEIGHBORS = 12  # more would add variety, and photos that are less alike
_LEAST_CHROMA = 0.02  # added to both sides of a ratio, so that nearly gray photos ask for no huge change


def follow_neighbors(colors: Floats, settings: Floats, model: Model) -> Floats:
    """Return settings (neighbors, 9) that give a core (214, 3) the tones and the colorfulness of similar good photos.

    They are similar to the photo as `settings` (9,) leave it.
    """
    mended = adjust(colors, settings).clip(0, 1)
    features = model.network.standardize(describe(mended[None]))
    nearest = np.argsort(np.abs(model.features - features).sum(axis=1), kind="stable")[:NEIGHBORS]
    neighbors = to_floats(model.cores[nearest])

    some = mended[PALETTE][::3]
    gray, ladder = luma(some), np.sort(luma(mended[LADDER]))
    tones = np.array([np.interp(gray, ladder, theirs) for theirs in luma(neighbors[:, LADDER])])
    strength = _colorfulness(neighbors) / _colorfulness(mended)
    targets = tones[..., None] + (some - gray[:, None]) * strength[:, None, None]
    return fit_settings(colors[PALETTE][::3], targets, settings, steps=1)


def _colorfulness(colors: Floats) -> Floats:
    chroma: Floats = np.ptp(colors[..., PALETTE, :], axis=-1).mean(axis=-1)
    return chroma + _LEAST_CHROMA
