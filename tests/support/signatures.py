"""Signatures of small crops of the test pictures, for styles."""

from functools import cache

import numpy as np

from rehue_shared.images import Preview
from rehue_shared.wire.batch import Batch, Example
from support.pictures import FILES, picture


def crop(number):
    """A color photo of 128 × 96, and another for each number."""
    name, place = list(FILES)[number % len(FILES)], 9 * (number // len(FILES))
    return np.ascontiguousarray(picture(name)[place::2, place::2][:96, :128])


def grayed(pixels):
    return pixels[..., [1, 1, 1]].copy()


@cache
def example(number):
    return Example.measure(Preview(crop(number)))


def batch(count, start=0):
    return Batch([example(start + number) for number in range(count)]).to_bytes()
