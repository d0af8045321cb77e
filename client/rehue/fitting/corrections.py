"""The light and global models as values in a recipe, and how they are painted."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import AfterValidator, Field

from rehue.fitting.balance import MAX_GAIN, apply_balance
from rehue.fitting.geometry import SQUARE, is_plausible
from rehue.fitting.grid import Grid
from rehue.fitting.lattice import Lattice
from rehue.fitting.outline import Sides, cover
from rehue.fitting.response import Response
from rehue_shared.arrays import Floats
from rehue_shared.correction import Correction, Painter, Value

MAX_OBJECTS = 16
HIGHLIGHT = (0.78, 0.98)  # as a pixel's darkest channel rises through this range, it may no longer be darkened
TEXELS = 96  # along each side of the object, at which its fields are evaluated

_Gain = Annotated[float, Field(ge=0.99 / MAX_GAIN, le=MAX_GAIN)]
_Balance = tuple[_Gain, _Gain, _Gain]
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
    balance: _Balance
    response: Response

    def painter(self, width: int, height: int) -> Painter:
        highlights = _highlights(self.balance)
        return Painter(
            lambda strip, _: _respond(self.response, strip, highlights), partial(apply_balance, gains=self.balance)
        )


class ObjectLight(Value):
    """One object's correction: gain(x, y) · response(color) − veil(x, y)."""

    corners: Annotated[_Corners, AfterValidator(_check_corners)]
    """In fractions of the photo, clockwise from the object's top left."""
    sides: Sides
    silhouette: Grid | None = None
    """For a reference with transparency: positive on the object, and negative beside it."""
    response: Response
    gain: Grid
    veil: Grid


class LightCorrection(Correction):
    """A gentle balance for the whole photo, and on top of it a correction for each object, uppermost first."""

    kind: Literal["light"] = "light"
    balance: _Balance
    response: Response
    """Not painted: with `balance`, it is the global part."""
    objects: tuple[ObjectLight, ...] = Field(max_length=MAX_OBJECTS)

    def overall(self) -> GlobalCorrection:
        return GlobalCorrection(balance=self.balance, response=self.response)

    def painter(self, width: int, height: int) -> Painter:
        lattice = Lattice(width, height)
        layers = _lay_out(self.objects, lattice)
        highlights = _highlights(self.balance)

        def paint(strip: Floats, top: int) -> Floats:
            # Every layer reads the strip as it came, so that where objects meet nothing is corrected twice.
            changes = [change for layer in layers if (change := layer.change(strip, top, lattice, highlights))]
            for part, change in changes:
                part += change
            return strip

        return Painter(paint, partial(apply_balance, gains=self.balance))


@dataclass(frozen=True)
class _Layer:
    """An object's fields at the lattice's points."""

    response: Response
    gain: Floats
    veil: Floats
    share: Floats

    def change(self, strip: Floats, top: int, lattice: Lattice, highlights: Floats) -> tuple[Floats, Floats] | None:
        """Return the part of a strip that the object touches, and what to add to it."""
        touched = np.flatnonzero(self.share[lattice.rows_for(top, len(strip))].any(axis=0))
        if not len(touched):
            return None
        columns = slice(max(touched[0] - 1, 0), touched[-1] + 2)
        part = strip[:, columns.start * lattice.step : columns.stop * lattice.step]
        gain, veil, share = (lattice.spread(f, top, len(strip), columns) for f in (self.gain, self.veil, self.share))
        change = _respond(self.response, part, highlights, (gain, veil))
        change -= part
        change *= share
        return part, change


def _lay_out(objects: tuple[ObjectLight, ...], lattice: Lattice) -> list[_Layer]:
    across, down = lattice.places()
    free = np.ones((down.size, across.size), np.float32)
    layers = []
    for found in objects:
        inverse = np.linalg.inv(_placement(found.corners)).astype(np.float32)
        x, y, depth = (a * across + (b * down + c) for a, b, c in inverse)
        depth = np.maximum(depth, 1e-6)  # past the horizon of the object's plane, places are far from it
        x, y = np.clip(x / depth, -1, 2), np.clip(y / depth, -1, 2)
        share = cover(found.sides, x, y) * free
        if found.silhouette:
            share *= np.clip(0.5 + _look_up(found.silhouette, x, y)[..., 0], 0, 1)
        free -= share
        layers.append(_Layer(found.response, _look_up(found.gain, x, y), _look_up(found.veil, x, y), share[..., None]))
    return layers


def _look_up(grid: Grid, x: Floats, y: Floats) -> Floats:
    """A grid's values at places on the object. Beyond its border they stay as they are on it."""
    texels = grid.field(TEXELS, TEXELS)
    values = cv2.remap(texels, x * TEXELS - 0.5, y * TEXELS - 0.5, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(*x.shape, -1)


def _highlights(balance: _Balance) -> Floats:
    """HIGHLIGHT as (2, 3) balanced colors, which is what a painter is given."""
    return apply_balance(np.array(HIGHLIGHT, np.float32)[:, None], balance)


def _respond(
    response: Response, colors: Floats, highlights: Floats, fields: tuple[Floats, Floats] | None = None
) -> Floats:
    """Return corrected colors. What lies outside sRGB is carried over as it is, and blown highlights stay bright."""
    brightest = colors.max()
    within = np.clip(colors, 0, 1) if brightest > 1 or colors.min() < 0 else colors
    result = response.apply(within)
    if fields:
        result *= fields[0]
        result -= fields[1]
    if brightest > highlights[0].max():
        _keep_highlights(within, result, highlights)
    if within is not colors:
        result += colors - within
    return result


def _keep_highlights(before: Floats, after: Floats, highlights: Floats) -> None:
    """Lift `after` back toward `before` where that is nearly white. Darkened, blown glare would look like a smudge."""
    low, high = highlights
    left, top, width, height = cv2.boundingRect(cv2.inRange(before, low.astype(float), np.full(3, 2.0)))
    if width:
        window = np.s_[top : top + height, left : left + width]
        ramps = cv2.transform(before[window], np.column_stack([np.diag(1 / (high - low)), -low / (high - low)]))
        keep = np.clip(np.minimum(np.minimum(ramps[..., 0], ramps[..., 1]), ramps[..., 2]), 0, 1)
        lift = np.maximum(before[window] - after[window], 0)
        lift *= cv2.cvtColor(keep * keep, cv2.COLOR_GRAY2RGB)
        after[window] += lift
