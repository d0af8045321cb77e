"""Reading and writing the ICC profiles that are three tone curves and a matrix, as nearly all photos' are."""

import struct
from collections.abc import Sequence

import numpy as np

from rehue_shared.arrays import Floats

D50 = np.array([0.9642, 1.0, 0.8249])
"""The white of ICC's connection space, in XYZ."""

_HEADER_BYTES = 128
_MAX_TAGS = 100  # the most that Little CMS reads
_PARAMETER_COUNTS = (1, 3, 4, 5, 7)  # of the five kinds of parametric curve


def color_model(profile: bytes) -> bytes:
    """Return b"RGB", b"GRAY" or b"CMYK" for a whole profile of that kind, and something else for any other."""
    whole = profile[36:40] == b"acsp" and _HEADER_BYTES < int.from_bytes(profile[:4]) <= len(profile)
    return profile[16:20].strip() if whole else b""


def read_tags(profile: bytes) -> dict[bytes, memoryview]:
    """Return a profile's tags by signature."""
    count = min(int.from_bytes(profile[128:132]), _MAX_TAGS, max(0, len(profile) - 132) // 12)
    table = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
    return {name: memoryview(profile)[start : start + size] for name, start, size in table}


def read_numbers(tag: memoryview, start: int, count: int) -> Floats:
    """Read fixed-point numbers. Raises `ValueError` if the tag is too short."""
    return np.asarray(np.frombuffer(tag, ">i4", count, start) / 65536)


def read_curve(tag: memoryview, values: Floats) -> Floats:
    """Return the linear light that a tone curve gives to values in 0..1. Raises `ValueError` if it is damaged."""
    if bytes(tag[:4]) == b"curv":
        points = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
        if len(points) < 2:
            return values ** (points[0] / 256 if len(points) else 1)
        return np.asarray(np.interp(values, np.linspace(0, 1, len(points)), points / 65535))

    kind = int.from_bytes(tag[8:10])
    if bytes(tag[:4]) != b"para" or kind >= len(_PARAMETER_COUNTS):
        raise ValueError("unknown kind of tone curve")
    given: list[float] = read_numbers(tag, 12, _PARAMETER_COUNTS[kind]).tolist()
    gamma, a, b, c, d, e, f = given + [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0][len(given) :]
    with np.errstate(all="ignore"):
        power: Floats = np.maximum(a * values + b, 0) ** gamma
    return power + c if kind < 3 else np.where(values >= d, power + e, c * values + f)


def write_profile(name: str, *, colorants: Floats, adaptation: Floats, curve: Sequence[float]) -> bytes:
    """Build a version 4 display profile.

    The columns of `colorants` (3, 3) are red, green and blue in XYZ, after `adaptation` (3, 3) to D50. `curve` holds
    the parameters of an ICC parametric curve.
    """
    tone = b"para" + struct.pack(">IHH", 0, _PARAMETER_COUNTS.index(len(curve)), 0) + _fixed(np.array(curve))
    tags = {b"desc": _text(name), b"cprt": _text("No copyright"), b"wtpt": b"XYZ \0\0\0\0" + _fixed(D50)}
    tags[b"chad"] = b"sf32\0\0\0\0" + _fixed(adaptation)
    for letter, colorant in zip((b"r", b"g", b"b"), colorants.T, strict=True):
        tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + _fixed(colorant), letter + b"TRC": tone}

    table, body = struct.pack(">I", len(tags)), b""
    start = _HEADER_BYTES + 4 + 12 * len(tags)
    for signature, tag in tags.items():
        table += struct.pack(">4sII", signature, start + len(body), len(tag))
        body += tag + bytes(-len(tag) % 4)
    date = (2026, 1, 1, 0, 0, 0)  # fixed, so that the same photo always gives the same bytes
    header = struct.pack(">I4xI12s6H4s28x", start + len(body), 0x04300000, b"mntrRGB XYZ ", *date, b"acsp")
    return (header + _fixed(D50)).ljust(_HEADER_BYTES, b"\0") + table + body


def _fixed(numbers: Floats) -> bytes:
    return bytes(np.rint(numbers * 65536).astype(">i4").tobytes())


def _text(text: str) -> bytes:
    encoded = text.encode("utf-16-be")
    return b"mluc" + struct.pack(">III4sII", 0, 1, 12, b"enUS", len(encoded), 28) + encoded
