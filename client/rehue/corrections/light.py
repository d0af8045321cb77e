"""The light and global models as values in a recipe, and how they are painted."""

from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import AfterValidator, Field

from rehue.corrections.balance import Balance
from rehue.corrections.base import Correction, Painter, Patch
from rehue.corrections.grid import Grid
from rehue.corrections.lattice import Lattice, Sampled
from rehue.corrections.outline import Sides, cover, extent, smoothstep
from rehue.corrections.response import Response
from rehue_shared.arrays import Floats
from rehue_shared.geometry import SQUARE, is_plausible, project
from rehue_shared.limits import MAX_OBJECTS
from rehue_shared.swatch import box_matrix
from rehue_shared.value import Value

HIGHLIGHT = 0.88  # as a pixel's darkest channel rises from here to white, its correction fades; lower leaves more glare
TEXELS = 96  # along each side of the object, at which its fields are evaluated

_Coordinate = Annotated[float, Field(ge=-100, le=100)]
_Point = tuple[_Coordinate, _Coordinate]
_Corners = tuple[_Point, _Point, _Point, _Point]


def _placement(corners: _Corners) -> Floats:
    return cv2.getPerspectiveTransform(SQUARE.astype(np.float32), np.array(corners, np.float32))


def _check_corners(corners: _Corners) -> _Corners:
    if not is_plausible(_placement(corners)) or cv2.contourArea(np.array(corners, np.float32)) < 1e-6:
        raise ValueError("the corners do not run clockwise around an area")
    return corners


class GlobalCorrection(Correction):
    """One change of color for every pixel, wherever it lies."""

    kind: Literal["global"] = "global"
    balance: Balance
    response: Response | None = None

    def painter(self, width: int, height: int) -> Painter:
        mix = ColorChange(self.response, self.balance, width).apply if self.response else None
        return Painter(curves=self.balance.apply, mix=mix)


class ObjectLight(Value):
    """One object's correction: gain(x, y) · response(color) − veil(x, y)."""

    corners: Annotated[_Corners, AfterValidator(_check_corners)]
    """In fractions of the photo, clockwise from the object's top left."""
    sides: Sides
    silhouette: Grid | None = None
    """For an object that is no rectangle: positive on the object, and negative beside it."""
    response: Response
    gain: Grid
    veil: Grid


class LightCorrection(Correction):
    """A balance for the whole photo, and on top of it a correction for each flat object, uppermost first."""

    kind: Literal["light"] = "light"
    balance: Balance
    response: Response | None = None
    """Not painted: with `balance`, it is the global part."""
    objects: tuple[ObjectLight, ...] = Field(max_length=MAX_OBJECTS)

    @property
    def colorizes(self) -> bool:
        return any(found.veil.channels == 3 for found in self.objects)

    def overall(self) -> GlobalCorrection:
        return GlobalCorrection(balance=self.balance, response=self.response)

    def painter(self, width: int, height: int) -> Painter:
        lattice = Lattice(width, height)
        layers = [_Layer(found, ColorChange(found.response, self.balance, width), lattice) for found in self.objects]
        if not layers:
            return Painter(curves=self.balance.apply)
        rows = lattice.pixels([layer.rows for layer in layers], height)
        columns = lattice.pixels([layer.columns for layer in layers], width)

        def paint(strip: Floats, top: int) -> Floats:
            near, shares = lattice.between(top, len(strip))
            # Every layer reads the strip as it came, so that where objects overlap nothing is corrected twice.
            corrected = [layer.correct(strip, columns.start, near, shares) for layer in reversed(layers)]
            for part, colors, share in filter(None, corrected):
                cv2.blendLinear(colors, part, share, 1 - share, dst=part)
            return strip

        return Painter(curves=self.balance.apply, local=Patch(paint, rows, columns))


class ColorChange:
    """A response made ready for balanced colors, in rows of up to `width` pixels."""

    def __init__(self, response: Response, balance: Balance, width: int) -> None:
        self._respond = response.prepare(width)
        start = np.minimum(balance.apply(np.full(3, HIGHLIGHT, np.float32)), 0.999)
        self._highlight = tuple(start.tolist())
        self._whiteness = np.column_stack([np.diag(1 / (1 - start)), -start / (1 - start)])

    def apply(self, colors: Floats, fields: tuple[Floats, Floats] | None = None) -> Floats:
        """Return new colors, under a gain and a veil if given. What lies outside sRGB is carried over as it is."""
        brightest = colors.max()
        within = np.clip(colors, 0, 1) if brightest > 1 or colors.min() < 0 else colors
        result = self._respond(within)
        if fields:
            result *= fields[0]
            result -= fields[1]
        _not_negative(result)  # or it would pass for a color outside sRGB
        if brightest > max(self._highlight):
            left, _, width, _ = cv2.boundingRect(cv2.inRange(within, self._highlight, (1, 1, 1)))
            if width:
                self._spare_highlights(within[:, left : left + width], result[:, left : left + width])
        if within is not colors:
            result += colors - within
        return result

    def _spare_highlights(self, colors: Floats, result: Floats) -> None:
        """Fade a result back to its colors toward white. Darkened with its neighbors, glare would be a smudge."""
        red, green, blue = cv2.split(cv2.transform(colors, self._whiteness))
        spared = smoothstep(_not_negative(cv2.min(cv2.min(red, green), blue)))
        cv2.accumulateProduct(colors - result, cv2.cvtColor(spared, cv2.COLOR_GRAY2RGB), result)


class _Layer:
    """An object's fields at the points of a lattice that lie around it."""

    def __init__(self, found: ObjectLight, change: ColorChange, lattice: Lattice) -> None:
        placement = _placement(found.corners)
        reach = placement @ box_matrix(extent(found.sides))
        self.rows, self.columns = lattice.around(project(reach, SQUARE) if is_plausible(reach) else SQUARE)
        across, down = lattice.places[0][:, self.columns], lattice.places[1][self.rows]
        inverse = np.linalg.inv(placement).astype(np.float32)
        x, y, depth = (a * across + (b * down + c) for a, b, c in inverse)
        depth = np.maximum(depth, 1e-6)  # past the horizon of the object's plane, places are far from it
        x, y = np.clip(x / depth, -1, 2), np.clip(y / depth, -1, 2)
        share = cover(found.sides, x, y)
        if found.silhouette:
            share *= np.clip(0.5 + _look_up(found.silhouette, x, y)[..., 0], 0, 1)
        self._change, self._step = change, lattice.step
        self._gain, self._veil = (Sampled(lattice, _look_up(grid, x, y)) for grid in (found.gain, found.veil))
        self._cover = Sampled(lattice, share[..., None], channels=1)
        self._touched = share[:, :-1] + share[:, 1:] > 0

    def correct(self, strip: Floats, left: int, near: slice, shares: Floats) -> tuple[Floats, Floats, Floats] | None:
        """Return the part of a strip that the object touches, its corrected colors, and how much they cover it.

        The strip begins at the photo's column `left`.
        """
        top, bottom = max(near.start, self.rows.start), min(near.stop, self.rows.stop)
        if top >= bottom:
            return None
        # The points left out are beyond a row that the object does not cover.
        shares = shares[:, top - near.start : bottom - near.start]
        near = slice(top - self.rows.start, bottom - self.rows.start)
        touched = np.flatnonzero(self._touched[near].any(axis=0))
        if not len(touched):
            return None
        blocks = slice(touched[0], touched[-1] + 1)
        start = self.columns.start * self._step - left
        part = strip[:, start + blocks.start * self._step : start + blocks.stop * self._step]
        gain, veil, share = (
            field.spread(near, shares, blocks, part.shape[1]) for field in (self._gain, self._veil, self._cover)
        )
        return part, self._change.apply(part, (gain, veil)), share


def _not_negative(values: Floats) -> Floats:
    return cv2.threshold(values, 0, 0, cv2.THRESH_TOZERO, dst=values)[1]


def _look_up(grid: Grid, x: Floats, y: Floats) -> Floats:
    """A grid's values at places on the object. Beyond its border they stay as they are on it."""
    texels = grid.field(TEXELS, TEXELS)
    values = cv2.remap(texels, x * TEXELS - 0.5, y * TEXELS - 0.5, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(*x.shape, -1)
