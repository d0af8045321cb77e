"""Small pictures with plain faults, made otherwise than those that the model was trained on."""

from functools import cache

import numpy as np

from rehue_shared.color import delta_e, to_bytes, to_floats, to_linear, to_srgb
from rehue_shared.images import open_image
from support.pictures import picture


def exposed(pixels, gain, veil=0):
    """Scale linear light by one gain, or by one for each channel."""
    return to_bytes(to_srgb(to_linear(to_floats(pixels)) * np.float32(gain) + veil))


FAULTS = {
    "dark": lambda pixels: exposed(pixels, 1 / 5),
    "very dark": lambda pixels: exposed(pixels, 1 / 30),
    "hazy": lambda pixels: to_bytes(0.3 + 0.6 * to_floats(pixels)),
    "flat and blue": lambda pixels: to_bytes(0.15 + to_floats(pixels) * [0.55, 0.62, 0.7]),
    "lamplight": lambda pixels: exposed(pixels, [1, 0.5, 0.12]),
}


@cache
def small(name):
    return open_image(picture(name)).preview(200).pixels


def spoiled(name, fault):
    return FAULTS[fault](small(name))


def backlit():
    """A sky of 70 rows over a subject in deep shade."""
    subject = exposed(small("motorcycle"), 1 / 14)
    sky = np.linspace([0.6, 0.75, 0.97], [0.97, 0.97, 0.99], 70)[:, None].repeat(subject.shape[1], axis=1)
    return np.vstack([to_bytes(sky), subject])


def distance(first, second):
    """The mean ΔE00 between two pictures."""
    return delta_e(to_floats(first[::3, ::3]), to_floats(second[::3, ::3])).mean()
