"""What the whole photo gets, surroundings included: a share of the white balance and exposure that the object needs."""

import numpy as np

from rehue.corrections.balance import MAX_GAIN
from rehue_shared.arrays import Floats

CAST_SHARE = 0.6  # the surroundings lie in the same light, but a cover's inks are an unsure guide to its color
EXPOSURE_SHARE = 0.35  # less, since how bright a reference is says little about how bright the room should be
DOUBT = 0.01  # holds the cast back when the object has little that is bright in all three channels


def estimate_balance(seen: Floats, wanted: Floats, weight: Floats) -> tuple[float, float, float]:
    """Return a gain for each channel, from (n, 3) colors of the photo and of the reference, with (n,) weights."""
    weight = weight / weight.sum()
    bright = weight * wanted.sum(axis=1) ** 2  # glare adds least, in proportion, to bright parts
    exposure = (bright @ wanted.sum(axis=1) + 1e-3) / (bright @ seen.sum(axis=1) + 1e-3)
    pale = weight * wanted.min(axis=1) ** 2
    cast = np.log((pale @ wanted + DOUBT) / (pale @ seen * exposure + DOUBT))
    gains = np.exp(CAST_SHARE * (cast - cast.mean())) * np.clip(exposure**EXPOSURE_SHARE, 0.9, 1.25)
    red, green, blue = np.clip(gains, 1 / MAX_GAIN, MAX_GAIN).astype(float).round(4).tolist()
    return red, green, blue
