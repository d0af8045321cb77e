"""Enhancing one photo, from its preview to its recipes."""

from collections.abc import Callable
from dataclasses import dataclass

from rehue.corrections.enhancing import correction_for
from rehue.enhance.adjustments import PREVIEW_SIDE, find_adjustments
from rehue.enhance.messages import enhance_message
from rehue.recipe import Recipe
from rehue_shared.choices import Method
from rehue_shared.images import Source


@dataclass(frozen=True, kw_only=True)
class EnhanceOptions:
    """The options of `Client.enhance`, already checked."""

    style: str | None
    method: Method
    variants: int
    strength: float


@dataclass(frozen=True)
class Enhanced:
    """One reading of a photo."""

    message: str
    recipe: Recipe


def enhance_photo(source: Source, options: EnhanceOptions, *, ask: Callable[[bytes], bytes]) -> list[Enhanced]:
    """Return the best result, then its variants. `ask` sends an enhance request, and returns the reply."""
    method, style = options.method, options.style
    preview = source.preview(PREVIEW_SIDE)
    results = []
    for adjustment in find_adjustments(preview, ask=ask, method=method, style=style, variants=options.variants):
        correction = correction_for(adjustment)
        recipe = Recipe(edit="enhance", method=method, style=style, strength=options.strength, correction=correction)
        results.append(Enhanced(enhance_message(adjustment), recipe))
    return results
