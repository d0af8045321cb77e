"""How the adjustment of `auto` is painted."""

from functools import partial

import cv2
import numpy as np

from rehue.corrections.base import Correction, Painter
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import HEADROOM_USED, Controls, noise_guard, shape_tones
from rehue_shared.arrays import Floats
from rehue_shared.color import LUMA_WEIGHTS

_TO_CHROMA = np.eye(3) - LUMA_WEIGHTS


class AutoCorrection(Adjustment, Correction):
    """An adjustment of `auto` in a recipe."""

    def painter(self, width: int, height: int) -> Painter:
        controls = Controls(*self.settings[:, None])

        def curves(colors: Floats) -> Floats:
            return shape_tones(colors.reshape(-1, 3).T, controls).T.reshape(colors.shape)

        loss, clean = noise_guard(controls)
        return Painter(partial(_shade, 2**self.saturation, loss.item(), clean.item()), curves)


def _shade(saturation: float, loss: float, clean: float, strip: Floats, first_row: int) -> Floats:
    """The second step of `controls.adjust`, in place and with the fewest passes that these settings allow."""
    # The change is counted in units of HEADROOM_USED, which spares a pass over the headroom.
    if loss:
        factor: Floats = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
        np.clip(factor, 0, clean, out=factor)
        factor *= saturation * loss / clean
        factor += saturation * (1 - loss) - 1
        change: Floats = cv2.transform(strip, _TO_CHROMA / HEADROOM_USED)
        change *= cv2.cvtColor(factor, cv2.COLOR_GRAY2RGB)
    elif saturation != 1:
        change = cv2.transform(strip, _TO_CHROMA * (saturation - 1) / HEADROOM_USED)
    else:
        return strip
    headroom = np.subtract(1, strip)
    np.abs(headroom, out=headroom)
    return cv2.scaleAdd(np.minimum(change, headroom, out=change), HEADROOM_USED, strip, dst=strip)
