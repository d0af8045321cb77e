"""The training photos, their split, and random views of them."""

import csv
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.adjustment.paper import saturation_matrix
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import OPPONENT_AXES, luma, to_bytes, to_floats
from rehue_shared.images import IMAGE_SUFFIXES, open_image
from rehue_shared.signature.core import CORE_SIDE
from training.auto.faults import s_curve

SIDE = 144
"""Of every view. It has a fifth of a preview's pixels, which makes an example that much cheaper."""
FOLDERS = {
    "high": "enhance/high",
    "everyday": "wild/train/everyday",
    "moods": "wild/train/moods",
    "portraits": "wild/train/portraits",
    "measured": "wild/train/measured",
}
_LIGHTS = "wild/train/measured.csv"
_RESAMPLINGS = (cv2.INTER_NEAREST, cv2.INTER_LINEAR)
_SMALL, _SMALL_SIDES = 0.2, (56, 120)  # the share of views that are of a small photo, and its size
_VALIDATION_EVERY = 12
_NEUTRAL = 0.13  # log-chroma of a photo's highlights and edges; more admits tinted photos as targets for white balance


@dataclass(frozen=True)
class Photos:
    """One side of the split."""

    previews: dict[str, list[Bytes]]
    """For each of `FOLDERS`."""
    lights: Floats
    """(n, 3): the light of each measured scene in its camera's RGB, relative to daylight."""


def read_photos(data: Path, held_out: Collection[str]) -> tuple[Photos, Photos]:
    """Return the photos to train on, and those to validate on: one in twelve by its name, and all of `held_out`."""
    rows = csv.DictReader((data / _LIGHTS).read_text().splitlines())
    lights = {row["photo"]: (float(row["red"]), 1, float(row["blue"])) for row in rows}

    def side(validation: bool) -> Photos:
        paths = {
            source: [
                path
                for path in sorted((data / folder).iterdir())
                if path.suffix.lower() in IMAGE_SUFFIXES
                and validation == (path.name in held_out or zlib.crc32(path.name.encode()) % _VALIDATION_EVERY == 0)
            ]
            for source, folder in FOLDERS.items()
        }
        previews = {name: [open_image(path).preview(CORE_SIDE).pixels for path in paths[name]] for name in paths}
        return Photos(previews, np.array([lights[path.stem] for path in paths["measured"]], np.float32))

    return side(False), side(True)


def is_neutral(photo: Bytes, *, tolerance: float = 1) -> bool:
    """Whether the photo's highlights and edges are near gray, so that it can stand for a right white balance."""
    tints = np.linalg.norm(_apparent_light(photo) @ OPPONENT_AXES[1:].T, axis=1)
    return bool(tints.mean() < tolerance * _NEUTRAL)


def balance(view: Bytes, rng: Generator) -> Bytes:
    """Take away most of the tint that a camera's own white balance leaves, or a mended cast would keep it too."""
    light = _apparent_light(view).mean(axis=0)
    gains = np.exp(rng.uniform(0.4, 1) * (light.mean() - light).clip(-_NEUTRAL, _NEUTRAL))
    levels = np.linspace(0, 1, 256)[:, None]
    return cv2.LUT(view, to_bytes(levels * (gains + (1 - gains) * levels**6))[None])  # white stays white


def _apparent_light(photo: Bytes) -> Floats:
    """Return (2, 3): the logarithms of the light's color, by the highlights and by the edges."""
    colors = to_floats(cv2.resize(photo, (48, 48), interpolation=cv2.INTER_AREA))
    steps = np.abs(np.diff(colors, axis=0)).reshape(-1, 3)
    colors = colors.reshape(-1, 3)
    unclipped = colors[luma(colors) <= max(0.95, luma(colors).min())]
    estimates = [
        np.square(unclipped * unclipped * unclipped).mean(axis=0) ** (1 / 6),
        np.square(steps).mean(axis=0) ** 0.5,
    ]
    logs: Floats = np.log(np.array(estimates) + 1e-3)
    return logs


def random_view(photo: Bytes, rng: Generator) -> Bytes:
    """Crop a photo, and vary its colors and tones as another photographer might. Black, gray and white stay."""
    turn, scale = rng.normal(0, 0.11 if rng.random() < 0.96 else 0.8), np.exp(rng.normal(0.03, 0.1))
    cosine, sine = scale * np.cos(turn), scale * np.sin(turn)
    matrix = OPPONENT_AXES.T @ np.array([[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]]) @ OPPONENT_AXES
    crop = random_crop(photo, rng, least=0.5)
    # A crop gets the whole photo's black and white, or it would teach that finished photos fall short of them.
    (low, high), (black, white) = _ends(crop), _ends(photo[::2])
    ends = [0, low + 0.1, high + 0.2, 256], [0, max(min(black, low), low - 25), min(max(white, high), high + 50), 256]
    levels = np.interp(np.arange(256), *ends).clip(0, 255) / 255
    manner = to_bytes(s_curve(levels + rng.normal(0, 0.1) * levels * (1 - levels), rng.normal(0.03, 0.13)))
    return cv2.LUT(cv2.transform(crop, matrix), manner)


def random_crop(pixels: Bytes, rng: Generator, *, least: float) -> Bytes:
    """Return a part of at least this share of each side, as a square of `SIDE`."""
    height, width = np.rint(np.array(pixels.shape[:2]) * (1 - (1 - least) * rng.random(2) ** 1.5)).astype(int)
    top, left = rng.integers(pixels.shape[0] - height + 1), rng.integers(pixels.shape[1] - width + 1)
    part = pixels[top : top + height, left : left + width]
    # Picking pixels keeps the peaks of a large photo, and averaging them gives those of a small one.
    if rng.random() < _SMALL and (side := int(rng.integers(*_SMALL_SIDES))) < min(height, width):
        part = cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA)
    square = cv2.resize(part, (SIDE, SIDE), interpolation=_RESAMPLINGS[rng.integers(len(_RESAMPLINGS))])
    return cv2.flip(square, 1) if rng.random() < 0.5 else square


def finish(view: Bytes, rng: Generator, *, punch: bool) -> Bytes:
    """Retouch a snapshot as an editor would: set its black and white, and with `punch` add contrast and color."""
    levels = np.arange(256, dtype=np.float32)
    low, high = _ends(view)
    share = rng.uniform(0.7, 1)
    black, white = min(share * low, 60), max(255 - share * (255 - high), 110)
    curve = s_curve(((levels - black) / (white - black)).clip(0, 1), rng.uniform(0, 0.3) * punch)
    return cv2.transform(cv2.LUT(view, to_bytes(curve)), saturation_matrix(1 + rng.uniform(0, 0.35) * punch))


def _ends(pixels: Bytes) -> tuple[int, int]:
    """Return the levels of a photo's black and white, over all channels."""
    below = cv2.calcHist([pixels.reshape(len(pixels), -1)], [0], None, [256], [0, 256]).cumsum() / pixels.size
    black, white = below.searchsorted([0.0005, 0.9995]).tolist()
    return black, white
