"""Three made-up looks. They are defined in CIELAB, so no setting of rehue's controls gives one exactly."""

from collections.abc import Callable

import numpy as np

from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import from_lab, to_bytes, to_floats, to_lab


def _look(tone: Callable[[Floats], Floats], *, chroma: float, shift: tuple[float, float]) -> Callable[[Bytes], Bytes]:
    """`tone` maps L*/100. a* and b* are scaled by `chroma`, then shifted, less so in the shadows."""

    def apply(pixels: Bytes) -> Bytes:
        lab = to_lab(to_floats(pixels))
        lightness = tone(lab[..., :1].clip(0, 100) / 100)
        opponents = lab[..., 1:] * chroma + np.sqrt(lightness) * np.array(shift, np.float32)
        return to_bytes(from_lab(np.concatenate([100 * lightness, opponents], axis=-1)))

    return apply


LOOKS = {
    "warm and matte": _look(lambda x: 0.13 + 0.82 * x, chroma=0.85, shift=(4, 13)),
    "cool and dark": _look(lambda x: 0.9 * x**1.3, chroma=0.9, shift=(-2, -13)),
    "vivid": _look(lambda x: x + 0.6 * x * (1 - x) * (2 * x - 1), chroma=1.45, shift=(0, 0)),
}
