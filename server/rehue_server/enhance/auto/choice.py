"""Choose a photo's adjustments: mend it, give it the style's look, and find others that differ visibly."""

import numpy as np

from rehue_server.enhance.auto.fill_light import fill_light
from rehue_server.enhance.auto.intent import meant
from rehue_server.enhance.auto.mending import allowed, mend, try_out
from rehue_server.enhance.auto.model import Model, default_model
from rehue_server.enhance.auto.neighbors import follow_neighbors
from rehue_server.enhance.auto.taste import Taste
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import STRIDES, Controls, adjust
from rehue_shared.adjustment.variants import distinct
from rehue_shared.arrays import Floats
from rehue_shared.color import to_floats
from rehue_shared.signature.core import PALETTE, Core

_BARELY = 0.003  # a mean change of level that is not worth encoding the photo again
_BENEFIT_OF_DOUBT = 2.2  # taken from the fault score of a picture that looks meant, so a gross fault is still mended
# Ways to finish a photo differently, in strides. Each also counts in reverse, and at twice and three times the size.
_MOODS = np.array(
    [
        Controls(midtones=0.7),
        Controls(shadows=-1, highlights=1, saturation=0.5),
        Controls(temperature=0.6),
        Controls(saturation=1.2),
        Controls(shadows=1.2, highlights=-0.5),
        Controls(black_point=-0.6, saturation=-0.3),
    ]
)


def choose_adjustments(core: Core, taste: Taste | None, variants: int) -> list[Adjustment]:
    """Return the best adjustment, then up to `variants` − 1 that differ visibly. A core always gives the same."""
    colors, model = to_floats(core.colors), default_model()
    intended = meant(colors)
    best = mend(colors, model, eagerness=(float(taste.eagerness) if taste else 0) - _BENEFIT_OF_DOUBT * intended)
    best = fill_light(colors, best, intended=intended) * allowed(colors)
    if taste:
        best = taste.dress(colors, best) * allowed(colors)
    if np.abs(adjust(colors[PALETTE], best) - colors[PALETTE]).mean() < _BARELY:
        best = np.zeros_like(best)
    chosen = [best] if variants == 1 else _with_variants(colors, best, variants, model)
    return [Adjustment.from_settings(settings) for settings in chosen]


def _with_variants(colors: Floats, best: Floats, count: int, model: Model) -> Floats:
    moods = np.multiply.outer([1, -1, 2, -2, 3, -3], _MOODS * STRIDES).reshape(-1, len(STRIDES))
    others = np.concatenate([follow_neighbors(colors, best, model), best + moods])
    candidates, adjusted, costs = try_out(colors, np.vstack([best, others]), best, model)
    order = np.concatenate([[0], 1 + np.argsort(costs[1:], kind="stable")])
    chosen: Floats = candidates[order[distinct(adjusted[order][:, PALETTE], count)]]
    return chosen
