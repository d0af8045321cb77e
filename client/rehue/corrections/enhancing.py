"""The kinds of correction that `enhance` ends in."""

from rehue.corrections.auto import AutoCorrection
from rehue.corrections.paper import PaperCorrection
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.paper import PaperAdjustment

EnhanceCorrection = AutoCorrection | PaperCorrection


def correction_for(adjustment: Adjustment | PaperAdjustment) -> EnhanceCorrection:
    """Return the correction that paints a server's adjustment."""
    kind = AutoCorrection if isinstance(adjustment, Adjustment) else PaperCorrection
    return kind.model_validate(adjustment.model_dump())
