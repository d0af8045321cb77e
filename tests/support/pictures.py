"""Pictures that need no data folder: scikit-image's, clean or shot by the simulated phone."""

import io
from functools import cache
from importlib.resources import files

import numpy as np
from PIL import Image

from rehue.demo.phone import shoot_dull, shoot_print

FILES = {
    "astronaut": "astronaut.png",
    "coffee": "coffee.png",
    "cat": "chelsea.png",
    "motorcycle": "motorcycle_left.png",
    "rocket": "rocket.jpg",
    "tissue": "ihc.png",
}


@cache
def picture(name):
    """A clean picture, as a read-only RGB array."""
    with Image.open(files("skimage") / "data" / FILES[name]) as image:
        return np.asarray(image.convert("RGB"))


def shot(name, seed=0, size=(800, 600)):
    """A print of the picture on a table, in poor light."""
    return shoot_print(picture(name), np.random.default_rng(seed), size=size)


def dull(name, seed=0, **faults):
    """The picture, too dark and a little hazy."""
    return shoot_dull(picture(name), np.random.default_rng(seed), **faults)


def saved(pixels, format="JPEG", **options):
    """An array as a file's bytes, written by Pillow."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **{"quality": 92, **options})
    return file.getvalue()
