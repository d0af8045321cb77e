"""How the adjustment in a recipe of release 0.1.0 is painted."""

from rehue.corrections.base import Painter, SettingsCorrection
from rehue_shared.adjustment.legacy import LegacyAdjustment


class LegacyCorrection(LegacyAdjustment, SettingsCorrection):
    """The kind `auto`, which rehue reads and no longer writes."""

    def painter(self, width: int, height: int) -> Painter:
        return Painter(curves=self.curves, mix=self.saturate)
