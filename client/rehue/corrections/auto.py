"""How the adjustment of `auto` is painted."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import cv2
import numpy as np
from pydantic import PrivateAttr

from rehue.corrections.base import Lift, Painter, SettingsCorrection
from rehue.corrections.lattice import tent_weights
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import CONTROLS, Chain, backlight_gain, lift
from rehue_shared.adjustment.regions import measure_mask
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import largest_channel, to_linear
from rehue_shared.images import Source
from rehue_shared.images.orientation import Size
from rehue_shared.images.profiles.tables import FINE, Step, quantize, ramp, sample_lookup
from rehue_shared.signature.core import CORE_SIDE

_WINDOW = (5, 5)  # pixels of the preview within which the lift's share is a line in brightness
_FLATNESS = 0.03**2  # variance in a window below which it is texture, and above which an edge that the lift follows
_NEAR_WHITE = 0.99  # white is never lifted, so its share is taken just below


class ControlsCorrection(Adjustment, SettingsCorrection):
    """An adjustment of `auto` in a recipe. It holds no mask: each photo that it is applied to gives its own."""

    _preview: Bytes | None = PrivateAttr(None)

    def for_photo(self, source: Source) -> Self:
        if not self.backlight:
            return self
        bound = self.model_copy()
        bound._preview = source.preview(CORE_SIDE).pixels
        return bound

    def overall(self) -> Self:
        return self.model_copy(update={"backlight": 0.0})

    def painter(self, width: int, height: int) -> Painter:
        curves, mix = _global_steps(chain := Chain(self.settings))
        painter = Painter(curves=curves, mix=mix, matrix=chain.last_matrix, exact=False)
        if self.backlight < CONTROLS["backlight"].step:
            return painter
        if self._preview is None:
            raise ValueError("A correction with backlight paints only what `for_photo` returned.")
        adjusted = painter.paint_global(sample_lookup(curves(ramp(256)))(self._preview))
        return replace(painter, local=_backlight(self._preview, adjusted, self.backlight, (width, height)))


def _global_steps(chain: Chain) -> tuple[Step, Step | None]:
    """Return the chain's first curves, and what lies between them and its last matrix."""
    if np.array_equal(chain.first_matrix, np.eye(3)):
        return _on_colors(lambda planes: chain.develop(chain.linearize(planes)), beyond=lambda values: values), None

    # The table goes by the square root of light, since the shadows need its finest steps.
    develop = sample_lookup(_on_colors(chain.develop, beyond=lambda values: values)(ramp(FINE) ** 2))

    def mix(light: Floats) -> Floats:
        return develop(quantize(np.sqrt(cv2.transform(light, chain.first_matrix).clip(0)), np.dtype(np.uint16)))

    return _on_colors(chain.linearize, beyond=lambda values: np.sign(values) * to_linear(np.abs(values))), mix


def _on_colors(curves: Callable[[Floats], Floats], *, beyond: Callable[[Floats], Floats]) -> Step:
    """Make curves on planes in 0..1 take any colors (..., 3). Outside the gamut they go on as `beyond` does."""

    def step(colors: Floats) -> Floats:
        inside = colors.clip(0, 1)
        curved = curves(np.ascontiguousarray(inside.reshape(-1, 3).T)).T.reshape(colors.shape)
        return np.ascontiguousarray(curved + (beyond(colors) - beyond(inside)), np.float32)

    return step


def _backlight(preview: Bytes, adjusted: Floats, stops: float, size: Size) -> Lift:
    """Return the lift whose shares give each pixel of the preview the gain that its mask asks for."""
    brightness, most = _brightness(adjusted), backlight_gain(stops)
    below_white = brightness.clip(0, _NEAR_WHITE)
    shares = (lift(below_white, backlight_gain(stops * measure_mask(preview))) - 1) / (lift(below_white, most) - 1)
    lines = _Enlarged(_local_lines(brightness, shares), size)

    def share(brightness: Floats, top: int) -> Floats:
        slope, offset = lines.rows(top, len(brightness))
        slope *= brightness
        slope += offset
        return np.asarray(slope)

    return Lift(_brightness, partial(lift, gain=most), share)


def _brightness(colors: Floats) -> Floats:
    return largest_channel(colors).clip(0, 1)


def _local_lines(guide: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Return the slope and the offset of the line that gives the values from the guide, around each pixel.

    Spread over the full size, these put each step of the values on the photo's own edge (He and Sun, 2015).
    """
    mean, mean_value, square, product = (
        cv2.blur(image, _WINDOW) for image in (guide, values, guide * guide, guide * values)
    )
    slope = (product - mean * mean_value) / (square - mean * mean + _FLATNESS)
    return cv2.blur(slope, _WINDOW), cv2.blur(mean_value - slope * mean, _WINDOW)


class _Enlarged:
    """Planes, interpolated to another size: across at once, and down as their rows are asked for."""

    def __init__(self, planes: Sequence[Floats], size: Size) -> None:
        height = len(planes[0])
        self._wide = np.array([cv2.resize(plane, (size[0], height)) for plane in planes])
        centers = (np.arange(size[1], dtype=np.float32) + 0.5) * (height / size[1])
        self._places = (centers - 0.5).clip(0, height - 1)

    def rows(self, top: int, count: int) -> Floats:
        """Return (planes, count, width)."""
        places = self._places[top : top + count]
        first = int(places[0])
        near = self._wide[:, first : int(places[-1]) + 2]
        return np.asarray(tent_weights(places - first, near.shape[1]) @ near)
