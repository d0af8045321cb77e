"""Enhancing a photo or a series, from previews to recipes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rehue.corrections.auto import ControlsCorrection
from rehue.corrections.base import SettingsCorrection
from rehue.corrections.enhancing import correction_for
from rehue.enhance.adjustments import PREVIEW_SIDE, find_adjustments
from rehue.enhance.messages import enhance_message
from rehue.enhance.options import EnhanceOptions, check_options, check_settings
from rehue.enhance.overrides import choose_around, spot_color
from rehue.enhance.scenes import View
from rehue.enhance.series import even_out, match_settings
from rehue.recipe import Recipe
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import adjust
from rehue_shared.adjustment.variants import distinct
from rehue_shared.arrays import Floats
from rehue_shared.color import to_floats
from rehue_shared.errors import UsageError
from rehue_shared.images import Preview, Source
from rehue_shared.signature.samples import visible_pixels
from rehue_shared.wire.enhance import AnyAdjustment

__all__ = [
    "EnhanceOptions",
    "Enhanced",
    "Measurement",
    "adjusted",
    "check_options",
    "enhance_photo",
    "follow",
    "measure_photo",
    "plan_series",
]

Ask = Callable[[bytes], bytes]
"""Sends an enhance request, and returns the reply."""

_SAMPLED = (16, 16)  # the grid of colors on which fixed controls are tried


@dataclass(frozen=True)
class Enhanced:
    """One reading of a photo."""

    message: str
    recipe: Recipe


@dataclass(frozen=True)
class Measurement:
    """What the first pass over a series keeps of a frame."""

    view: View
    alone: Recipe
    """What the frame would get outside a series."""
    options: EnhanceOptions


def enhance_photo(source: Source, options: EnhanceOptions, *, ask: Ask) -> list[Enhanced]:
    """Return the best result, then its variants."""
    method, style = options.method, options.style
    preview = source.preview(PREVIEW_SIDE)
    adjustments = find_adjustments(preview, ask=ask, method=method, style=style, variants=options.variants)
    if options.fixed or options.gray:
        adjustments = _overruled(adjustments, preview, options)
    return [
        Enhanced(
            enhance_message(correction),
            Recipe(edit="enhance", method=method, style=style, strength=options.strength, correction=correction),
        )
        for correction in map(correction_for, adjustments)
    ]


def measure_photo(source: Source, options: EnhanceOptions, *, ask: Ask) -> Measurement:
    """Make a frame's one request, and keep what `plan_series` needs. Threads may call this."""
    return Measurement(_view(source), enhance_photo(source, options, ask=ask)[0].recipe, options)


def plan_series(measurements: Sequence[Measurement]) -> list[Enhanced]:
    """Return each frame's result, with no server. All were measured under the same options."""
    if not measurements:
        return []
    options = measurements[0].options
    views, own = [each.view for each in measurements], [_controls(each.alone).settings for each in measurements]
    # A gray spot was picked in one frame, and another may show something else there.
    members = even_out(views, own, options.fixed, first_leads=options.gray is not None)
    results = []
    for measurement, member in zip(measurements, members, strict=True):
        correction = correction_for(_with_fixed(member.settings, options.fixed))
        place = (
            f"Series {member.series}, of {member.frames} frames." if member.frames > 1 else "No other frame is like it."
        )
        results.append(Enhanced(f"{enhance_message(correction)} {place}", _with(measurement.alone, correction)))
    return results


def adjusted(recipe: Recipe, settings: Mapping[str, float]) -> Recipe:
    """Return the recipe with some controls at other values, and all others as they were."""
    return _with(recipe, _controls(recipe).model_copy(update=check_settings(settings)))


def follow(leader: Source, recipe: Recipe, frame: Source) -> Recipe | None:
    """Return the recipe that makes `frame` look as `leader` does under `recipe`, or None if it shows another scene."""
    settings = match_settings(_view(leader), _view(frame), _controls(recipe).settings)
    return None if settings is None else _with(recipe, ControlsCorrection.from_settings(settings))


def _overruled(adjustments: Sequence[AnyAdjustment], preview: Preview, options: EnhanceOptions) -> list[AnyAdjustment]:
    """Choose each adjustment anew around what the photographer fixed. Variants that no longer differ go."""
    colors = to_floats(cv2.resize(visible_pixels(preview), _SAMPLED, interpolation=cv2.INTER_AREA)).reshape(-1, 3)
    gray = spot_color(preview.pixels, options.gray) if options.gray else None
    chosen = [
        choose_around(adjustment.settings, colors, options.fixed, gray)
        for adjustment in adjustments
        if isinstance(adjustment, Adjustment)
    ]
    kept = distinct(adjust(colors, np.array(chosen)), len(chosen))
    return [_with_fixed(chosen[index], options.fixed) for index in kept]


def _with_fixed(settings: Floats, fixed: Mapping[str, float]) -> Adjustment:
    """Round settings, but for those that a person gave."""
    return Adjustment.from_settings(settings).model_copy(update=fixed)


def _view(source: Source) -> View:
    return View.of(source.preview(PREVIEW_SIDE).pixels)


def _controls(recipe: Recipe) -> ControlsCorrection:
    if not isinstance(recipe.correction, ControlsCorrection):
        raise UsageError("This recipe has no such controls. Enhance the photo with the method auto first.")
    return recipe.correction


def _with(recipe: Recipe, correction: SettingsCorrection) -> Recipe:
    return recipe.model_copy(update={"correction": correction})
