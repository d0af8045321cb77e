"""The photographer's last word: fixed controls and a gray spot, with the other controls chosen around them."""

from collections.abc import Mapping

import cv2
import numpy as np

from rehue_shared.adjustment.controls import COLOR_CONTROLS, CONTROLS, Controls, adjust
from rehue_shared.adjustment.fitting import solve
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import luma, to_floats

WHITE_BALANCE = ("temperature", "tint")
_BRIGHTNESS = np.array(Controls(exposure=1, highlights=1, midtones=1, shadows=1, white_point=1, backlight=1), bool)
_MADE_UP = 0.5  # of the mending that a fixed control withholds; at 1 the others would undo the photographer's choice
_SPOT = 0.018  # of the long side: enough pixels to average noise away, and few enough to fit a shirt's collar


def spot_color(preview: Bytes, spot: tuple[float, float]) -> Floats:
    """Return the mean color (3,) around a place, given as fractions of width and height."""
    side = max(round(_SPOT * max(preview.shape)), 1)
    center = np.multiply(spot, preview.shape[1::-1]) - 0.5
    color: Floats = to_floats(cv2.getRectSubPix(preview, (side, side), center.tolist())).mean(axis=(0, 1))
    return color


def choose_around(chosen: Floats, colors: Floats, fixed: Mapping[str, float], gray: Floats | None) -> Floats:
    """Return settings (15,) that have the `fixed` values, make the color `gray` neutral, and are otherwise as `chosen`.

    A control has side effects: a black point darkens, and contrast saturates. The free controls take those back, so
    that the photo's `colors` (n, 3) stay as bright and as colorful as they were meant to be. A control of brightness
    changes what was meant. Where it is held short of its chosen value, the others make up a part of the rest.
    """
    is_fixed = np.array([name in fixed for name in CONTROLS])
    settings: Floats = np.where(is_fixed, Controls(**fixed), chosen)
    withheld = chosen - settings.clip(np.minimum(chosen, 0), np.maximum(chosen, 0))
    meant = _traits(colors, np.where(_BRIGHTNESS, settings + _MADE_UP * withheld, chosen).astype(np.float32)[None])

    free = {"midtones" if "exposure" in fixed else "exposure"}
    if gray is None and not (is_fixed & COLOR_CONTROLS).any():
        free.add("saturation")
    free -= set(fixed)
    held = [bool(free - {"saturation"}), "saturation" in free]
    settings = _neutralize(settings, gray)
    return _neutralize(solve(lambda tries: (_traits(colors, tries) - meant) * held, settings, free), gray)


def _traits(colors: Floats, settings: Floats) -> Floats:
    """Return (k, 2): the brightness and the colorfulness under each of k settings."""
    adjusted = adjust(colors, settings)
    return np.column_stack([luma(adjusted).mean(axis=1), 3 * adjusted.std(axis=2).mean(axis=1)])


def _neutralize(settings: Floats, gray: Floats | None) -> Floats:
    if gray is None:
        return settings

    def tint_left(tries: Floats) -> Floats:
        adjusted = adjust(gray[None], tries) + 0.01
        shares: Floats = adjusted / adjusted.mean(axis=2, keepdims=True) - 1
        return shares

    return solve(tint_left, settings, WHITE_BALANCE)
