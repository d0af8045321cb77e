"""The kinds of correction that `enhance` ends in."""

from rehue.corrections.auto import ControlsCorrection
from rehue.corrections.legacy import LegacyCorrection
from rehue.corrections.paper import PaperCorrection
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.paper import PaperAdjustment

EnhanceCorrection = ControlsCorrection | PaperCorrection | LegacyCorrection


def correction_for(adjustment: Adjustment | PaperAdjustment) -> ControlsCorrection | PaperCorrection:
    """Return the correction that paints a server's adjustment."""
    kind = ControlsCorrection if isinstance(adjustment, Adjustment) else PaperCorrection
    return kind.model_validate(adjustment.model_dump())
