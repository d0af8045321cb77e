"""How the enhancement paper's adjustment is painted."""

from rehue.corrections.base import Painter, SettingsCorrection
from rehue_shared.adjustment.paper import PaperAdjustment, saturation_matrix, tone


class PaperCorrection(PaperAdjustment, SettingsCorrection):
    """The paper's adjustment in a recipe."""

    def _scaled(self, name: str, value: float, factor: float) -> float:
        return value if name == "pivot" else value**factor

    def painter(self, width: int, height: int) -> Painter:
        """Prepare to paint an image of any size."""
        return Painter(
            curves=lambda colors: tone(colors, self.brightness, self.contrast, self.pivot),
            matrix=saturation_matrix(self.saturation),
        )
