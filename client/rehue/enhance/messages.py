"""What an enhanced result says to a person."""

from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.paper import PaperAdjustment


def enhance_message(adjustment: Adjustment | PaperAdjustment) -> str:
    """List the controls that moved."""
    if adjustment.is_identity:
        return "Left as it is: no adjustment ranked higher."
    controls = adjustment.model_dump(exclude={"kind", "pivot"}, exclude_defaults=True)
    amount = "×{:.2f}" if isinstance(adjustment, PaperAdjustment) else "{:+.2g}"
    moved = (f"{name.replace('_', ' ')} {amount.format(value)}" for name, value in controls.items())
    return f"Adjusted {', '.join(moved)}."
