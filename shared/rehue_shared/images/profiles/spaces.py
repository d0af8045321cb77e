"""The way from a picture's own samples to sRGB floats, and back.

Colors outside the sRGB gamut become values below 0 or above 1 and are never clipped on the way, so a wide-gamut
photo is corrected like its sRGB twin and keeps its gamut.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
import pyvips

from rehue_shared.arrays import Floats
from rehue_shared.color import to_linear, to_srgb
from rehue_shared.images.libvips import from_array, to_array, with_profile
from rehue_shared.images.profiles.icc import color_model, read_curve, read_numbers, read_tags
from rehue_shared.images.profiles.standards import SRGB_POINTS, colorants
from rehue_shared.images.profiles.tables import FINE, Step, float_lookup, full_scale, quantize, ramp, sample_lookup

_SPAN = (-2.0, 3.0)  # of the tables: holds all of ProPhoto RGB, and puts 0 and 1 on entries
_INDEX = np.dtype(np.uint16)
_THIRD = FINE // 3
_SAME_MATRIX = 2e-3  # makers' sRGB profiles differ by their rounding, up to about this much
_SAME_CURVE = 1e-3
_CACHED_BYTES = 2**16  # larger profiles are rare, and not worth holding on to


def _unchanged(colors: Floats) -> Floats:
    return colors


def _mirrored(curve: Step, values: Floats) -> Floats:
    """Extend a curve below 0 by symmetry. Its steep straight foot would send a vivid green's red to -3."""
    return np.asarray(np.sign(values) * curve(np.abs(values)))


@dataclass(frozen=True, eq=False)
class ColorSpace:
    """sRGB, with or without a profile that says so."""

    profile: bytes | None = None
    prefers_bands = False
    """Whether each call costs so much that small strips would be slow."""

    @property
    def is_srgb(self) -> bool:
        return type(self) is ColorSpace

    def reader(self, dtype: np.dtype[Any], curves: Step | None = None, *, precise: bool = False) -> Step:
        """Return the step from samples to sRGB floats, with a painter's `curves` applied.

        The result is good to a small part of an 8-bit step; if `precise`, of a 16-bit one.
        """
        curves = curves or _unchanged
        if dtype.kind == "f":
            return lambda samples: curves(samples.copy())
        return sample_lookup(curves(ramp(full_scale(dtype) + 1)))

    def writer(self, *, precise: bool = False) -> Step:
        """Return the step from sRGB floats to this space's, where 0..1 is the gamut."""
        return _unchanged


SRGB = ColorSpace()


@dataclass(frozen=True, eq=False, kw_only=True)
class MatrixSpace(ColorSpace):
    """Tone curves and a matrix: Display P3, Adobe RGB, ProPhoto RGB, a gray profile. Runs on tables."""

    light: Floats
    """(1, FINE, 3): the linear light of evenly spaced samples."""
    matrix: Floats
    """(3, 3): from this space's linear light to sRGB's."""

    def reader(self, dtype: np.dtype[Any], curves: Step | None = None, *, precise: bool = False) -> Step:
        light, curves = self.light[:, :: (FINE - 1) // full_scale(dtype)], curves or _unchanged
        if precise:
            linearize, encode = sample_lookup(light), float_lookup(curves(_srgb_tables()[0].copy()), *_SPAN)
            return lambda samples: encode(cv2.transform(linearize(samples), self.matrix))

        # For 8 bits, linear light may be integers, and the matrix itself yields places in the next table. Each
        # channel gets a third of that, since one table is twice as fast as three.
        low, high = np.minimum(self.matrix, 0).sum(axis=1).min(), np.maximum(self.matrix, 0).sum(axis=1).max()
        step = (high - low) / (_THIRD - 3)
        black = int(1 - low / step)
        grid = _mirrored(to_srgb, ((np.arange(_THIRD) - black) * step).astype(np.float32))
        thirds = np.append(curves(np.dstack([grid] * 3))[0].T, 0).astype(np.float32)
        to_places = np.column_stack([self.matrix / (step * (FINE - 1)), black + _THIRD * np.arange(3)])
        linearize = sample_lookup(quantize(light, _INDEX), _INDEX)
        return lambda samples: cv2.LUT(cv2.transform(linearize(samples), to_places), thirds)

    def writer(self, *, precise: bool = False) -> Step:
        light, inverse = _srgb_tables()[1], np.linalg.inv(self.matrix)
        if precise:
            linearize, encode = float_lookup(light, *_SPAN), float_lookup(self._samples_of_light, 0, 1)
            return lambda colors: encode(cv2.transform(linearize(colors), inverse))

        low, high = _SPAN
        linearize, encode = (
            sample_lookup(quantize(light, _INDEX, low, high), _INDEX),
            sample_lookup(self._samples_of_light),
        )
        to_places = np.column_stack([inverse * (high - low), np.full(3, low * (FINE - 1))])  # each row sums to 1
        return lambda colors: encode(cv2.transform(linearize(quantize(colors, _INDEX, low, high)), to_places))

    @cached_property
    def _samples_of_light(self) -> Floats:
        steps = np.linspace(0, 1, FINE)
        table = np.dstack([np.interp(steps, light, steps) for light in self.light[0].T]).astype(np.float32)
        table[:, 0] = 0  # a curve that starts flat leaves black open
        return table


@dataclass(frozen=True, eq=False)
class TableSpace(ColorSpace):
    """An RGB profile made of lookup tables, such as a scanner's. Runs on Little CMS, several times slower."""

    prefers_bands = True

    def reader(self, dtype: np.dtype[Any], curves: Step | None = None, *, precise: bool = False) -> Step:
        def read(samples: Floats) -> Floats:
            image = with_profile(from_array(samples), self.profile)
            light = image.icc_import(embedded=True, pcs="xyz", black_point_compensation=True).XYZ2scRGB()
            return (curves or _unchanged)(_mirrored(to_srgb, to_array(light)))

        return read

    def writer(self, *, precise: bool = False) -> Step:
        def write(colors: Floats) -> Floats:
            light = with_profile(from_array(_mirrored(to_linear, colors), "scrgb").scRGB2XYZ(), self.profile)
            samples = to_array(light.icc_export(pcs="xyz", depth=16, black_point_compensation=True))
            return samples / np.float32(65535)

        return write


@lru_cache(maxsize=1)
def _srgb_tables() -> tuple[Floats, Floats]:
    """Return the tables from linear light to sRGB, and back."""
    steps = np.linspace(*_SPAN, FINE)
    encoded, linear = (_mirrored(curve, steps).astype(np.float32) for curve in (to_srgb, to_linear))
    return np.dstack([encoded] * 3), np.dstack([linear] * 3)


def space_of(profile: bytes) -> ColorSpace | None:
    """Return the space of an RGB or gray profile, or None if colors cannot be converted both from it and to it."""
    return _cached_space(profile) if len(profile) <= _CACHED_BYTES else _space(profile)


def _space(profile: bytes) -> ColorSpace | None:
    tags = read_tags(profile)
    if b"A2B0" in tags and color_model(profile) == b"RGB":
        return _table_space(profile) if b"B2A0" in tags else None
    try:
        if color_model(profile) == b"GRAY":
            return _matrix_space(profile, [tags[b"kTRC"]] * 3, np.eye(3))
        to_xyz = np.stack([read_numbers(tags[name], 8, 3) for name in (b"rXYZ", b"gXYZ", b"bXYZ")], axis=1)
        matrix = np.linalg.solve(colorants(SRGB_POINTS)[0], to_xyz)
        return _matrix_space(profile, [tags[name] for name in (b"rTRC", b"gTRC", b"bTRC")], matrix)
    except (KeyError, ValueError):
        return None


_cached_space = lru_cache(maxsize=8)(_space)


def _matrix_space(profile: bytes, curves: list[memoryview], matrix: Floats) -> ColorSpace | None:
    coarse = np.linspace(0, 1, 256)
    light = np.stack([read_curve(curve, coarse) for curve in curves])
    usable = np.isfinite(light).all() and (np.abs(light[:, -1] - light[:, 0] - 1) < 0.5).all()
    if not usable or abs(np.linalg.det(matrix)) < 1e-3 or (matrix.sum(axis=1) < 0.1).any():
        return None
    # White stays white: rounding tints it in every profile, and some old ones were never adapted to D50.
    matrix = matrix / matrix.sum(axis=1, keepdims=True)
    if np.abs(matrix - np.eye(3)).max() < _SAME_MATRIX and np.abs(to_srgb(light) - coarse).max() < _SAME_CURVE:
        return ColorSpace(profile)
    fine = {bytes(curve): np.empty(0) for curve in curves}  # most profiles have one curve three times
    for curve in fine:
        fine[curve] = np.maximum.accumulate(read_curve(memoryview(curve), np.linspace(0, 1, FINE)).clip(0, 1))
    table = np.dstack([fine[bytes(curve)] for curve in curves]).astype(np.float32)
    return MatrixSpace(profile, light=table, matrix=matrix)


def _table_space(profile: bytes) -> ColorSpace | None:
    space = TableSpace(profile)
    try:
        space.writer()(space.reader(np.dtype(np.uint8))(np.zeros((1, 1, 3), np.uint8)))
    except pyvips.Error:
        return None
    return space
