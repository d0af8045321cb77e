"""Make training examples out of good photos alone.

Every example is spoiled as pixels and then measured. Spoiling a core's colors would be far cheaper, but a core's
groups are chosen by rank: they would keep the good photo's ranks, and the network would learn to read those.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.arrays import Bytes, Floats
from rehue_shared.images import Preview, open_image
from rehue_shared.signature.core import CORE_SIDE, measure_core
from training.auto.edits import edit
from training.auto.faults import draw_faults, draw_manners
from training.auto.graphics import draw_page, draw_screen

FAULTS_A_VIEW = 2
PROBES = 32  # pixels kept of each example, on which an adjustment's error is measured
_SMALLEST_CROP = 0.5  # of each side; smaller crops are more varied, and less like whole photos
_SPLICED = 0.35  # the share of views made of two photos: a network learns a few hundred whole ones by heart
_GRAPHICS = 0.04  # made-up screenshots and pages for each view
_COMPRESSED = 0.4  # the share of examples
_SOFTENED = 0.75  # most, because most previews are averaged down from larger photos
_GRAY = 0.03  # the share of views without color


class Examples(NamedTuple):
    """Cores' colors (n, 214, 3), with some pixels (n, PROBES, 3) of each picture as they are and as they should be."""

    colors: Bytes
    probes: Bytes
    targets: Bytes


def make_examples(photos: Sequence[Bytes], rng: Generator, *, views: int) -> tuple[Examples, Examples]:
    """Return good examples and faulty ones, from this many random views of the photos."""
    good, faulty = [], []
    for _ in range(0, views, len(photos)):
        faults = iter(draw_faults(len(photos) * FAULTS_A_VIEW, rng))
        for photo, manner in zip(photos, draw_manners(len(photos), rng), strict=True):
            view = manner(_view(photo, photos, rng))
            good.append(_example(view, view, rng))
            faulty += [_example(next(faults)(view), view, rng) for _ in range(FAULTS_A_VIEW)]
            if rng.random() < _GRAPHICS:
                drawing = draw_screen(rng, photo) if rng.random() < 0.6 else draw_page(rng)
                drawing = open_image(drawing).preview(CORE_SIDE).pixels
                good.append(_example(drawing, drawing, rng))
    return _stacked(good), _stacked(faulty)


def make_edited(photos: Sequence[Bytes], rng: Generator, *, views: int) -> tuple[Bytes, Floats]:
    """Return the cores' colors (views, 214, 3) of random views under random edits, and the sizes of those edits."""
    edited = (edit(_view(photos[index % len(photos)], photos, rng), rng) for index in range(views))
    colors, sizes = zip(*((_measure(pixels, rng), sizes) for pixels, sizes in edited), strict=True)
    return np.array(colors), np.array(sizes)


def _view(photo: Bytes, photos: Sequence[Bytes], rng: Generator) -> Bytes:
    view = _crop(photo, rng).copy()
    if rng.random() < _SPLICED:
        rows, columns = (view.shape[:2] * rng.uniform(0.3, 0.8, 2)).astype(int)
        rest = np.s_[rows:] if rng.random() < 0.6 else np.s_[:, columns:]
        other = _crop(photos[int(rng.integers(len(photos)))], rng)
        view[rest] = cv2.resize(other, view.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)[rest]
    if rng.random() < _GRAY:
        view[:] = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)[..., None]
    return view


def _crop(photo: Bytes, rng: Generator) -> Bytes:
    height, width = np.ceil(photo.shape[:2] * rng.uniform(_SMALLEST_CROP, 1.2, 2).clip(0, 1)).astype(int)
    top, left = rng.integers(photo.shape[0] - height + 1), rng.integers(photo.shape[1] - width + 1)
    return photo[top : top + height, left : left + width]


def _example(pixels: Bytes, target: Bytes, rng: Generator) -> Examples:
    rows, columns = rng.integers(pixels.shape[:2], size=(PROBES, 2)).T
    return Examples(_measure(pixels, rng), pixels[rows, columns], target[rows, columns])


def _measure(pixels: Bytes, rng: Generator) -> Bytes:
    """Return a core's colors, often after some wear: JPEG's ringing widens the peaks, and shrinking narrows them."""
    if rng.random() < _COMPRESSED:
        options = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(85, 98))]
        file = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1]
        pixels = np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))
    if rng.random() < _SOFTENED:
        pixels = cv2.GaussianBlur(pixels, (3, 3), rng.uniform(0.4, 0.65))
    return measure_core(Preview(pixels)).colors


def _stacked(examples: list[Examples]) -> Examples:
    return Examples(*(np.array(field) for field in zip(*examples, strict=True)))
