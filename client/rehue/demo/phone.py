"""A simulated phone: shoots a print on a table in poor light, or a scene with the wrong settings."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats

GAMMA = 2.2
CASTS = ((1.15, 0.88, 0.55), (0.66, 0.88, 1.15), (0.84, 1.0, 0.66))  # a bulb, open shade, a fluorescent tube
NOISE = 1.5  # standard deviation, in 8-bit levels


def shoot_print(picture: Bytes, rng: np.random.Generator, *, size: tuple[int, int] = (1600, 1200)) -> Bytes:
    """Return a photo of `size` (width, height) that shows `picture` at a slant, under a cast, a falloff and glare."""
    height, width = picture.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    homography = cv2.getPerspectiveTransform(corners, _place(corners, rng, size))
    scene = _table(rng, size)
    cv2.warpPerspective(_to_light(picture), homography, size, dst=scene, borderMode=cv2.BORDER_TRANSPARENT)

    x, y = np.meshgrid(np.linspace(0, 1, 32), np.linspace(0, 1, 32))
    lamp_x, glare_x, glare_y = rng.choice([0.0, 1.0]), *rng.uniform(0.35, 0.65, 2)
    falloff = 0.8 / (1 + 1.2 * ((x - lamp_x) ** 2 + y**2))
    veil = 0.015 + 0.04 * np.exp(-((x - glare_x) ** 2 + (y - glare_y) ** 2) / 0.08)
    gain, glare = (cv2.resize(field.astype(np.float32), size)[..., None] for field in (falloff, veil))
    cast = np.array(CASTS[rng.integers(len(CASTS))], np.float32)
    return _expose((scene * gain + glare) * cast, rng)


def shoot_dull(picture: Bytes, rng: np.random.Generator, *, stops: float = -1.2, haze: float = 0.02) -> Bytes:
    """Return `picture` as shot `stops` away from the right exposure, through `haze` (a share of white)."""
    return _expose((_to_light(picture) * (1 - haze) + haze) * 2**stops, rng)


def shoot_frame(view: Bytes, rng: np.random.Generator, *, stops: float) -> Bytes:
    """Return a view of a scene as shot under a bulb with the white balance for daylight, `stops` off in exposure."""
    return _expose(_to_light(view) * np.array(CASTS[0], np.float32) * 2**stops, rng)


def _place(corners: Floats, rng: np.random.Generator, size: tuple[int, int]) -> Floats:
    """Scale the print to most of the frame, turn it a little, and move each corner as perspective would."""
    scale = 0.76 * min(size / corners[2])
    angle = rng.uniform(-0.12, 0.12)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    placed = (corners - corners[2] / 2) @ turn * scale + np.divide(size, 2)
    return np.asarray(placed + rng.uniform(-0.025, 0.025, (4, 2)) * min(size), np.float32)


def _table(rng: np.random.Generator, size: tuple[int, int]) -> Floats:
    grain = cv2.resize(rng.normal(1, 0.07, (160, 5)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    return grain[..., None] * np.array([0.42, 0.34, 0.26], np.float32)


def _to_light(picture: Bytes) -> Floats:
    return np.asarray((picture.astype(np.float32) / 255) ** GAMMA)


def _expose(light: Floats, rng: np.random.Generator) -> Bytes:
    levels = cv2.pow(light.clip(0, 1), 1 / GAMMA) * 255 + NOISE * rng.standard_normal(light.shape, np.float32)
    return np.asarray(levels.round().clip(0, 255), np.uint8)
