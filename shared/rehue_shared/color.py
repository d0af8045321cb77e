"""Color spaces and color differences.

Colors are float arrays (..., 3) in RGB order, sRGB-encoded, with 0 for black and 1 for white. Values a little
outside that range stand for colors outside the sRGB gamut, and pass through every function here.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rehue_shared.arrays import Bytes, Element, Floats

LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in JPEG
OPPONENT_AXES = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
"""Orthonormal rows: brightness, red against blue, and magenta against green."""
CAMERA_TO_SRGB = np.array([[1.75, -0.73, -0.02], [-0.18, 1.64, -0.46], [0.03, -0.5, 1.47]], np.float32)
"""From a typical camera's balanced RGB to linear sRGB: the mean of a Canon 5DS R and a Nikon D810. It keeps white."""

_XYZ_FROM_RGB = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_RELATIVE_XYZ = (_XYZ_FROM_RGB / _XYZ_FROM_RGB.sum(axis=1, keepdims=True)).astype(np.float32)  # white is (1, 1, 1)
_LAB_FROM_ROOTS = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], np.float32)
_LAB_KNEE = 6 / 29


def to_floats(pixels: Bytes) -> Floats:
    """Scale uint8 values to float32 in 0..1."""
    colors: Floats = pixels.astype(np.float32) / 255
    return colors


def to_bytes(colors: Floats) -> Bytes:
    """Clip values to 0..1 and round them to uint8."""
    return np.asarray(np.rint(np.clip(colors, 0, 1) * 255), np.uint8)


def power(base: Floats, exponent: Floats | float, xp: Any = np) -> Floats:
    """Raise positive values to a power. NumPy vectorizes `exp` and `log` on more processors than it does `**`."""
    raised: Floats = xp.exp(xp.log(base) * exponent)
    return raised


def to_linear(encoded: Floats, xp: Any = np) -> Floats:
    """Turn sRGB values of any shape into linear light. `xp` is their array library."""
    curved = power((encoded.clip(0.04045) + 0.055) / 1.055, 2.4, xp)
    linear: Floats = xp.where(encoded > 0.04045, curved, encoded / 12.92)
    return linear


def to_srgb(linear: Floats, xp: Any = np) -> Floats:
    """Turn linear light of any shape into sRGB values. `xp` is their array library."""
    # The straight foot is the lower of the two below the knee, and the curve above it.
    encoded: Floats = xp.minimum(1.055 * power(linear.clip(0.0031308), 1 / 2.4, xp) - 0.055, linear * 12.92)
    return encoded


def luma(colors: Floats | Bytes) -> Floats:
    """Return the brightness (...) of colors (..., 3), on their own scale."""
    return colors @ LUMA_WEIGHTS


def to_gray(colors: Floats) -> Floats:
    """Return colors (..., 3) with their luma in all three channels."""
    return np.repeat(luma(colors)[..., None], 3, axis=-1)


def largest_channel(colors: NDArray[Element]) -> NDArray[Element]:
    """Return HSV's value (...) of colors (..., 3). Many times faster than a maximum along the last axis."""
    largest: NDArray[Element] = np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2])
    return largest


def smallest_channel(colors: NDArray[Element]) -> NDArray[Element]:
    """Return how much white (...) is in colors (..., 3)."""
    smallest: NDArray[Element] = np.minimum(np.minimum(colors[..., 0], colors[..., 1]), colors[..., 2])
    return smallest


def to_lab(colors: Floats) -> Floats:
    """Convert to CIELAB under D65, with L* in 0..100."""
    return lab_of_light(to_linear(colors))


def lab_of_light(linear: Floats) -> Floats:
    """Convert linear light to CIELAB."""
    xyz = linear @ _RELATIVE_XYZ.T
    roots = np.minimum(power(np.maximum(xyz, _LAB_KNEE**3), 1 / 3) - 4 / 29, xyz / (3 * _LAB_KNEE**2))
    lab: Floats = roots @ _LAB_FROM_ROOTS.T
    return lab


def from_lab(lab: Floats) -> Floats:
    """Invert `to_lab`."""
    roots = lab @ np.linalg.inv(_LAB_FROM_ROOTS).T + 4 / 29
    curved = np.maximum(roots, _LAB_KNEE)
    xyz = curved * curved * curved + (roots - curved) * (3 * _LAB_KNEE**2)
    return to_srgb(xyz @ np.linalg.inv(_RELATIVE_XYZ).T)


def angle_between(first: Floats, second: Floats) -> Floats:
    """Return the degrees (...) between RGB vectors (..., 3): a difference of color, whatever the brightness."""
    degrees: Floats = np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second), axis=-1), np.vecdot(first, second)))
    return degrees


def delta_e(first: Floats, second: Floats) -> Floats:
    """Return the CIEDE2000 difference (...) between sRGB colors (..., 3). About 1 is just visible."""
    return ciede2000(to_lab(first), to_lab(second))


def ciede2000(first: Floats, second: Floats) -> Floats:
    """Return the difference (...) between CIELAB colors (..., 3), after Sharma, Wu and Dalal (2005)."""
    (l1, a1, b1), (l2, a2, b2) = np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0)
    stretch = 1.5 - _vividness((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2) / 2
    c1, c2 = np.hypot(a1 * stretch, b1), np.hypot(a2 * stretch, b2)
    h1, h2 = np.arctan2(b1, a1 * stretch) % (2 * np.pi), np.arctan2(b2, a2 * stretch) % (2 * np.pi)
    turn = h2 - h1
    turn = np.where(np.abs(turn) > np.pi, turn - np.sign(turn) * 2 * np.pi, turn)
    mean_hue, mean_chroma = (h1 + turn / 2) % (2 * np.pi), (c1 + c2) / 2

    off_middle = ((l1 + l2) / 2 - 50) ** 2
    lightness = (l2 - l1) / (1 + 0.015 * off_middle / np.sqrt(20 + off_middle))
    chroma = (c2 - c1) / (1 + 0.045 * mean_chroma)
    hue = 2 * np.sqrt(c1 * c2) * np.sin(turn / 2) / (1 + 0.015 * mean_chroma * _hue_tolerance(mean_hue))
    blueness = np.exp(-(((np.degrees(mean_hue) - 275) / 25) ** 2))
    rotation = -2 * _vividness(mean_chroma) * np.sin(np.pi / 3 * blueness)
    difference: Floats = np.sqrt(lightness**2 + chroma**2 + hue**2 + rotation * chroma * hue)
    return difference


def _vividness(chroma: Floats) -> Floats:
    seventh = (chroma / 25) ** 7
    return np.sqrt(seventh / (seventh + 1))


def _hue_tolerance(hue: Floats) -> Floats:
    degree = np.pi / 180
    tolerance: Floats = (
        1
        - 0.17 * np.cos(hue - 30 * degree)
        + 0.24 * np.cos(2 * hue)
        + 0.32 * np.cos(3 * hue + 6 * degree)
        - 0.20 * np.cos(4 * hue - 63 * degree)
    )
    return tolerance
