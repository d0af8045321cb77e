"""How the adjustment of `auto` is painted."""

from collections.abc import Callable
from typing import Self

import cv2
import numpy as np
from pydantic import PrivateAttr

from rehue.corrections.base import Painter, SettingsCorrection
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import Chain, backlight_gain, lift
from rehue_shared.adjustment.regions import measure_mask
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import largest_channel, to_floats, to_linear
from rehue_shared.images import Source
from rehue_shared.images.profiles.tables import FINE, Step, quantize, ramp, sample_lookup
from rehue_shared.signature.core import CORE_SIDE

_WINDOW = (5, 5)  # pixels of the preview within which the gain is a line in brightness
_FLATNESS = 0.03**2  # variance in a window below which it is texture, and above which an edge that the gain follows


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
        curves, finish = _global_steps(Chain(self.settings))
        if not self.backlight:
            return Painter(lambda strip, _row: finish(strip), curves)
        if self._preview is None:
            raise ValueError("A correction with backlight paints only what `for_photo` returned.")
        lines = _gain_lines(self._preview, finish(curves(to_floats(self._preview))), self.backlight)
        most = backlight_gain(self.backlight)

        def paint(strip: Floats, first_row: int) -> Floats:
            strip = finish(strip)
            slope, offset = cv2.split(_spread(lines, (width, height), first_row, len(strip)))
            brightness = largest_channel(strip).clip(0, 1)
            factor = lift(brightness, (slope * brightness + offset).clip(1, most))
            return cv2.multiply(strip, cv2.cvtColor(factor, cv2.COLOR_GRAY2RGB), dst=strip)

        return Painter(paint, curves)


def _global_steps(chain: Chain) -> tuple[Step, Step]:
    """Return the chain's first curves, and all that follows them."""
    if np.array_equal(chain.first_matrix, np.eye(3)):
        curves = _on_colors(lambda planes: chain.develop(chain.linearize(planes)), beyond=lambda values: values)
        return curves, lambda strip: cv2.transform(strip, chain.last_matrix)

    # The table goes by the square root of light, since the shadows need its finest steps.
    develop = sample_lookup(_on_colors(chain.develop, beyond=lambda values: values)(ramp(FINE) ** 2))

    def finish(light: Floats) -> Floats:
        roots = np.sqrt(cv2.transform(light, chain.first_matrix).clip(0))
        return cv2.transform(develop(quantize(roots, np.dtype(np.uint16))), chain.last_matrix)

    return _on_colors(chain.linearize, beyond=lambda values: np.sign(values) * to_linear(np.abs(values))), finish


def _on_colors(curves: Callable[[Floats], Floats], *, beyond: Callable[[Floats], Floats]) -> Step:
    """Make curves on planes in 0..1 take any colors (..., 3). Outside the gamut they go on as `beyond` does."""

    def step(colors: Floats) -> Floats:
        inside = colors.clip(0, 1)
        curved = curves(np.ascontiguousarray(inside.reshape(-1, 3).T)).T.reshape(colors.shape)
        return np.ascontiguousarray(curved + (beyond(colors) - beyond(inside)), np.float32)

    return step


def _gain_lines(preview: Bytes, adjusted: Floats, stops: float) -> Floats:
    """Return (height, width, 2): around each pixel, the gain as a slope and an offset in the adjusted brightness.

    Spread over the full size, these put each step of the gain on the photo's own edge (He and Sun, 2015).
    """
    gain, brightness = backlight_gain(stops * measure_mask(preview)), largest_channel(adjusted).clip(0, 1)
    mean, mean_gain, square, product = (
        cv2.blur(image, _WINDOW) for image in (brightness, gain, brightness * brightness, brightness * gain)
    )
    slope = (product - mean * mean_gain) / (square - mean * mean + _FLATNESS)
    return cv2.blur(cv2.merge([slope, mean_gain - slope * mean]), _WINDOW)


def _spread(field: Floats, size: tuple[int, int], first_row: int, rows: int) -> Floats:
    """Return some rows of a field, as if it were enlarged to `size`."""
    across, down = np.divide(field.shape[1::-1], size)
    to_field = np.array([[across, 0, (across - 1) / 2], [0, down, (first_row + 0.5) * down - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(field, to_field, (size[0], rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
