"""Faults as cameras, air and age make them. Each takes a good photo (side, side, 3) as sRGB in 0..1, and spoils it."""

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.adjustment.paper import saturation_matrix
from rehue_shared.adjustment.regions import region_brightness
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import (
    CAMERA_TO_SRGB,
    LUMA_WEIGHTS,
    largest_channel,
    luma,
    power,
    smallest_channel,
    to_bytes,
    to_linear,
    to_srgb,
)

DAYLIGHT = np.ones(3, np.float32)
_CANON_LESS_NIKON = np.array([[0.336, -0.68, 0.344], [0.004, 0.105, -0.109], [0.023, -0.137, 0.114]], np.float32)
_NOISE = np.random.default_rng(0).standard_normal(2**20, np.float32)  # drawing it anew would take longest of all
_STARVED = 0.08  # a mean level of the weakest channel
_CHROMA_SAMPLINGS = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


def random_light(rng: Generator, *, mild: bool = False) -> Floats:
    """Return a light that the camera was not set for, in its RGB: tubes, lamps, shade or stage lights."""
    kind = rng.random()
    if mild:
        warmth, magenta = rng.normal(0, 0.25), rng.normal(0, 0.07)
    elif kind < 0.1:
        warmth, magenta = rng.uniform(0.3, 1.6), -rng.uniform(0.1, 0.5)
    elif kind < 0.64:
        warmth = rng.uniform(0.6, 2.2) if rng.random() < 0.7 else rng.uniform(2, 3.4)
        magenta = rng.normal(-0.05 * warmth, 0.1 + 0.04 * warmth)
    elif kind < 0.9:
        warmth, magenta = -rng.uniform(0.5, 2.4), rng.normal(0.03, 0.15)
    else:
        warmth, magenta = rng.normal(0, 0.6), rng.choice([-1, 1]) * rng.uniform(0.2, 0.9)
    return np.exp2([magenta + warmth / 2, 0, magenta - warmth / 2], dtype=np.float32)


def shoot(
    photo: Floats,
    rng: Generator,
    *,
    light: Floats = DAYLIGHT,
    stops: Floats | float = 0,
    curves: tuple[float, float] | None = None,
    flare: float = 0,
) -> Floats:
    """Take the picture again: undo its tone curve, light and expose the sensor, clip there, and develop.

    `curves` are the contrasts of the tone curve that is undone and of the new one. By default they are equal.
    """
    undone, applied = curves or (rng.uniform(0, 0.7),) * 2
    scene = cv2.LUT(to_bytes(photo), to_linear(np.interp(_LEVELS, s_curve(_LEVELS, undone), _LEVELS).astype("f4")))
    # What is white in the photo was brighter still in the scene, by an unknown amount.
    blown = ((smallest_channel(photo) - 0.9) * 10).clip(0, 1)
    exposure = np.exp2(stops + blown * blown * max(rng.uniform(-1, 3), 0), dtype=np.float32)
    develop = CAMERA_TO_SRGB + rng.uniform(-0.7, 0.7) * _CANON_LESS_NIKON
    metered = light / (LUMA_WEIGHTS @ light)
    sensor = cv2.transform(scene * exposure[..., None] + flare, metered[:, None] * np.linalg.inv(develop))
    return s_curve(to_srgb(cv2.transform(np.minimum(sensor, 1), develop).clip(0, 1)), applied)


def misexpose(photo: Floats, rng: Generator, light: Floats) -> Floats:
    """Miss the exposure by up to four stops down or two up."""
    stops = -rng.uniform(0.6, 4) if rng.random() < 0.8 else rng.uniform(0.6, 1.8)
    shares = 1 - _lights(photo, rng) if stops < 0 and rng.random() < 0.65 else 1
    return shoot(photo, rng, light=light, stops=stops * shares)


def underexpose(photo: Floats, rng: Generator, light: Floats) -> Floats:
    """Expose for the lamps, which leaves all else up to three and a half stops too dark."""
    return shoot(photo, rng, light=light, stops=-rng.uniform(1.5, 3.5) * (1 - _lights(photo, rng)))


def nearly_black(photo: Floats, rng: Generator, light: Floats) -> Floats:
    """Shoot a room with far too little light."""
    curve = rng.uniform(0, 0.4)
    stops = -rng.uniform(2.5, 6.5) * (1 - _lights(photo, rng) if rng.random() < 0.2 else 1)
    return shoot(photo, rng, light=light, stops=stops, curves=(curve, curve * rng.random()))


def _lights(photo: Floats, rng: Generator) -> Floats:
    """Return how far each pixel is a lamp or a window. The photo rolled those off, so they stay bright."""
    brightness = luma(photo).clip(1e-3, 1)
    return power(brightness / brightness.max(), rng.uniform(2.5, 12))


def render_flat(photo: Floats, rng: Generator, light: Floats) -> Floats:
    """Develop as a raw file is before any retouching: exposed for the highlights, with flare, no curve, pale color."""
    stops = -rng.uniform(0, 1.6) if rng.random() < 0.45 else -rng.uniform(1, 3.6)
    flare = 2**stops * rng.uniform(0.03, 0.18) ** 2
    flat = shoot(photo, rng, light=light, stops=stops, curves=(rng.uniform(0.2, 0.95), 0), flare=flare)
    return saturate(flat, rng.uniform(0.5, 0.95))


def backlight(photo: Floats, rng: Generator, light: Floats) -> Floats:
    """Put all but the brightest regions, which mostly lie high, into shade."""
    height = np.linspace(1, 0, len(photo), dtype=np.float32)[:, None]
    # With one way to find them, a network would learn that way's seams in place of backlight.
    smooth, sharp = region_brightness(to_bytes(photo)), rng.uniform(-0.3, 1.3)
    regions = smooth + float(np.clip(sharp, 0, 1)) * (largest_channel(photo) - smooth) + rng.uniform(0, 0.25) * height
    # The gap between the two classes of Otsu's method is where a sky or a window ends.
    edge = cv2.threshold(to_bytes(regions / 1.25), 0, 1, cv2.THRESH_OTSU)[0] / 255 * 1.25
    edge = max(edge, np.quantile(regions[::4, ::4], rng.uniform(0.4, 0.8)))
    lit = ((regions - edge) / rng.uniform(0.1, 0.4) + 0.5).clip(0, 1)
    shade = rng.uniform(0.8, 4.8)
    stops = lit * rng.uniform(-0.7, 0.5) - (1 - lit) * shade
    flare = 2**-shade * max(rng.uniform(-0.1, 0.2), 0) ** 2  # lifted along with the shade, it would turn that gray
    curve = rng.uniform(0, 0.5)
    return shoot(photo, rng, light=light, stops=stops, curves=(curve, curve + rng.uniform(0, 0.3)), flare=flare)


def haze(photo: Floats, rng: Generator, light: Floats) -> Floats:
    """Add airlight, more of it toward the top, where things are far."""
    distance = 1 + rng.uniform(0, 1) * np.linspace(1, -1, len(photo), dtype=np.float32)[:, None, None]
    clear = np.exp(-rng.uniform(0.15, 0.8) * distance)
    airlight = rng.uniform(0.5, 0.95) * light**0.3
    hazy: Floats = (photo * clear + (1 - clear) * airlight).astype(np.float32)
    return hazy


def fade(photo: Floats, rng: Generator, light: Floats) -> Floats:
    """Age a print: each dye loses density at its own rate, cyan mostly first, and the paper yellows."""
    loss = rng.uniform(0.05, 0.25) + rng.normal([0.05, 0, 0], 0.04)
    paper = rng.uniform(0.8, 1) * (1 - rng.uniform(0, 0.15) * np.array([0, 0.35, 1])) * light**0.2
    dyes = power(saturate(photo, rng.uniform(0.6, 1)).clip(1e-3), np.exp(rng.normal(-0.05, 0.08, 3)).astype("f4"))
    faded: Floats = (paper * (loss.clip(0) + (1 - loss.clip(0)) * dyes)).astype(np.float32)
    return faded


def misedit(photo: Floats, rng: Generator, light: Floats) -> Floats:
    """Make up to three of the mistakes of a scanner, a converter or a hasty edit."""
    curve: Floats = _LEVELS[:, None]
    saturation = 1.0
    for mistake in rng.choice(6, rng.choice([1, 1, 2, 2, 3]), replace=False, p=[0.21, 0.16, 0.19, 0.18, 0.13, 0.13]):
        if mistake == 0:
            curve = curve ** (2 ** (rng.choice([-1, 1], p=[0.25, 0.75]) * rng.uniform(0.25, 0.85)))
        elif mistake == 1:
            pivot = rng.uniform(0.25, 0.65)
            curve = pivot + (curve - pivot) * rng.uniform(0.45, 0.88)
        elif mistake == 2:
            saturation = rng.uniform(0.45, 0.85)
        elif mistake == 3:
            curve = to_srgb(to_linear(curve) * 2 ** -rng.uniform(0.4, 2.4))
        elif mistake == 4:
            curve = curve + (rng.uniform(0.6, 1) - curve) * rng.uniform(0.1, 0.45)
        else:
            curve = to_srgb(to_linear(curve) * 2 ** rng.uniform(0.4, 1.3)).clip(0, 1)
    table = to_srgb(to_linear(curve) * (light / (LUMA_WEIGHTS @ light)) ** rng.uniform(1.2, 2.6))
    return cv2.LUT(to_bytes(saturate(photo, saturation)), table[None].astype(np.float32))


def second_light(cast: Bytes, neutral: Bytes, rng: Generator) -> Bytes:
    """Let a window, a screen or a flash give part of a picture another light: its brightest tones, or one place."""
    if rng.random() < 0.5:
        brightness = cv2.blur(luma(neutral), (3, 3))
        share = ((brightness - np.quantile(brightness[::4, ::4], rng.uniform(0.8, 0.97))) / 20).clip(0, 1)
    else:
        offsets = np.indices(cast.shape[:2], np.float32).T / len(cast) - rng.random(2, np.float32)
        share = (4 - 4 * np.hypot(*(offsets / rng.uniform(0.08, 0.3, 2)).T)).clip(0, 1)
    other = cv2.transform(neutral, np.diag(rng.uniform(0.9, 1.6) * random_light(rng, mild=True) ** 0.5))
    weights = share.astype(np.float32)
    mixed: Bytes = cv2.blendLinear(other, cast, weights, 1 - weights)
    return mixed


def expose_well(scene: Floats, rng: Generator) -> Floats:
    """Brighten a measured scene as a photographer would, and keep its colors, which are known to be right."""
    brightness = luma(scene[::2, ::2])
    wanted = rng.normal(0.47, 0.02) / (brightness.mean() + 1e-3)
    gain = max(min(wanted, 1.1 / (np.quantile(brightness, 0.97) + 1e-3)), np.sqrt(wanted), 1)
    peak = largest_channel(scene)[..., None]
    exposed: Floats = scene * (gain / np.sqrt(np.sqrt(1 + (gain**4 - 1) * (peak * peak) ** 2)))
    return exposed.astype(np.float32)


def saturate(photo: Floats, factor: float) -> Floats:
    """Scale each color's distance from its gray."""
    return cv2.transform(photo, saturation_matrix(factor))


def record(photo: Floats, rng: Generator) -> Bytes:
    """Add the noise that is left in a reduced picture, round, and at times compress."""
    noise = _NOISE[rng.integers(len(_NOISE) - photo.size) :][: photo.size]
    if rng.random() < 0.35 and smallest_channel(photo[::8, ::8]).mean() < _STARVED:
        # Noise is cut off at zero, so a channel without light averages to a floor, which white balance would amplify.
        photo = np.sqrt(photo * photo + np.float32(rng.uniform(1, 7) / 255) ** 2)
    pixels = to_bytes(photo + noise.reshape(photo.shape) * (rng.uniform(0, 0.08) ** 2))
    if rng.random() < 0.35:
        sampling = _CHROMA_SAMPLINGS[rng.integers(len(_CHROMA_SAMPLINGS))]
        options = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(86, 99)), cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
        _, data = cv2.imencode(".jpg", pixels[..., ::-1], options)
        pixels = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)
    return pixels


def s_curve(values: Floats, contrast: float) -> Floats:
    """Add contrast, from −1 to 1, to values in 0..1."""
    curved: Floats = values + contrast * values * (1 - values) * (2 * values - 1)
    return curved
