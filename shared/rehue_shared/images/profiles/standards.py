"""Color spaces that files name instead of embedding, as ICC profiles, so that one path serves every file."""

import re
from collections.abc import Sequence

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.errors import ImageError
from rehue_shared.images.profiles.icc import D50, read_tags, write_profile

# x and y of white, red, green and blue, as in PNG's cHRM chunk.
_D65 = (0.3127, 0.3290)
SRGB_POINTS = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)

# By their code points in ITU-T H.273, which HEIC, AVIF and PNG use. Unlisted codes count as sRGB's; so do the
# curves of video cameras (1, 6, 14 and 15), as in browsers.
_PRIMARIES = {
    4: ("BT.470 M", (0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08)),
    5: ("BT.601 625", (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06)),
    6: ("BT.601 525", (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    7: ("SMPTE 240", (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    9: ("BT.2020", (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046)),
    11: ("DCI-P3", (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),
    12: ("Display P3", (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),
}
_CURVES = {4: (2.2,), 5: (2.8,), 8: (1.0,), 17: (2.6,)}
_HDR_CURVES = {16: "PQ", 18: "HLG"}

_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def colorants(points: Sequence[float]) -> tuple[Floats, Floats]:
    """Return the matrix (3, 3) from linear RGB to XYZ under D50, and the adaptation from the space's own white."""
    x, y = np.array(points[0::2]), np.array(points[1::2])
    directions = np.stack([x, y, 1 - x - y])
    white, primaries = directions[:, 0] / y[0], directions[:, 1:]
    adaptation = np.linalg.inv(_BRADFORD) @ np.diag(_BRADFORD @ D50 / (_BRADFORD @ white)) @ _BRADFORD
    return adaptation @ (primaries * np.linalg.solve(primaries, white)), adaptation


def profile_of_points(name: str, points: Sequence[float], curve: Sequence[float]) -> bytes:
    """Build the profile of a white point, three primaries and a parametric tone curve."""
    matrix, adaptation = colorants(points)
    return write_profile(name, colorants=matrix, adaptation=adaptation, curve=curve)


def adobe_rgb() -> bytes:
    """Build a profile with the colors of Adobe RGB (1998)."""
    return profile_of_points("Compatible with Adobe RGB", (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), (563 / 256,))


def profile_of_codes(primaries: int, transfer: int) -> bytes | None:
    """Build the profile of H.273 code points, or None for sRGB. Refuses the curves of HDR."""
    if transfer in _HDR_CURVES:
        raise _hdr_error(_HDR_CURVES[transfer])
    if primaries not in _PRIMARIES and transfer not in _CURVES:
        return None
    name, points = _PRIMARIES.get(primaries, ("BT.709", SRGB_POINTS))
    curve = _CURVES.get(transfer, SRGB_CURVE)
    return profile_of_points(name if curve is SRGB_CURVE else f"{name}, gamma {curve[0]}", points, curve)


def refuse_hdr(profile: bytes) -> None:
    """Refuse a profile that stands for PQ or HLG, by its code points or, in older ones, by its name."""
    tags = read_tags(profile)
    if name := _HDR_CURVES.get(int.from_bytes(tags.get(b"cicp", b"")[9:10])):
        raise _hdr_error(name)
    description = bytes(tags.get(b"desc", b"")[:512]).replace(b"\0", b"")
    if b"cicp" not in tags and (found := re.search(rb"(?:2100|2020|P3).*?[ _;-](PQ|HLG)(?![a-z])", description)):
        raise _hdr_error(found[1].decode())


def _hdr_error(curve: str) -> ImageError:
    return ImageError(f"This is an HDR picture with the {curve} curve, which rehue cannot correct. Export it as SDR.")
