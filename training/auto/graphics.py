"""Made-up screenshots and scanned pages. They look nothing like good photos, yet must be left alone."""

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.arrays import Bytes, Floats

_LETTERS = list("etaoinshrdlucmfw    ")


def draw_graphic(rng: Generator, photo: Bytes) -> Bytes:
    """Draw a screenshot, a page, or a blank field."""
    kind = rng.random()
    if kind < 0.12:
        return np.full((8, 8, 3), rng.integers(256, size=rng.choice([1, 3])), np.uint8)
    return _draw_page(rng) if kind < 0.47 else _draw_screen(rng, photo)


def _draw_screen(rng: Generator, photo: Bytes) -> Bytes:
    """Draw flat panels with text, in a light, dark or tinted theme, sometimes around the photo."""
    height, width = rng.integers(360, 720, 2)
    dark = rng.random() < 0.45
    tints = rng.normal(0, rng.choice([0, 4, 14]), (2, 3))
    ground = (rng.uniform(5, 55) if dark else rng.uniform(230, 270)) + tints[0]
    ink = (rng.uniform(130, 255) if dark else rng.uniform(0, 130)) + tints[1]
    screen = np.full((height, width, 3), ground.clip(0, 255), np.uint8)
    if rng.random() < 0.4:
        _write(screen[:, rng.integers(width // 3) :], rng, ink)
    for _ in range(rng.integers(1, 9)):
        panel = _some_part(screen, rng)
        accent = rng.random() < 0.25
        panel[:] = rng.uniform(0, 255, 3) if accent else (ground + rng.normal(0, 10)).clip(0, 255)
        _write(panel, rng, ink if rng.random() < 0.7 else rng.uniform(0, 255, 3))
    if rng.random() < 0.3:
        panel = _some_part(screen, rng)
        panel[:] = cv2.resize(photo, panel.shape[1::-1], interpolation=cv2.INTER_AREA)
    return screen


def _draw_page(rng: Generator) -> Bytes:
    """Draw lines of text on white or yellowed paper, which may be lit unevenly."""
    height, width = rng.integers(400, 900, 2)
    paper = rng.uniform(195, 270) - np.array([0, 0.3, 1]) * max(rng.uniform(-30, 40), 0)
    page = np.full((height, width, 3), paper.clip(0, 255), np.uint8)
    margin = int(width * rng.uniform(0, 0.14))
    _write(page[margin : int(height * rng.uniform(0.5, 1)), margin : width - margin], rng, rng.uniform(0, 70, 1))
    light = 1 - rng.random((2, 3, 1)) * max(rng.uniform(-0.4, 0.5), 0)
    lit = page * cv2.resize(light, (width, height))[..., None]
    return lit.astype(np.uint8)


def _some_part(image: Bytes, rng: Generator) -> Bytes:
    height, width = (np.array(image.shape[:2]) * rng.uniform(0.06, 0.9, 2)).astype(int)
    top, left = rng.integers(image.shape[0] - height), rng.integers(image.shape[1] - width)
    return image[top : top + height, left : left + width]


def _write(panel: Bytes, rng: Generator, ink: Floats) -> None:
    pitch = int(rng.integers(8, 36))
    scale, color = pitch / rng.uniform(32, 55), np.broadcast_to(ink, 3).tolist()
    for baseline in range(pitch, len(panel), pitch):
        line = "".join(rng.choice(_LETTERS, int(panel.shape[1] / scale / 12 * rng.uniform(0.4, 1.2))))
        cv2.putText(panel, line, (4, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, color, 1, cv2.LINE_AA)
