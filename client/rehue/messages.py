"""What a result says to a person."""

from collections.abc import Sequence

from rehue.found import FoundObject
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.paper import PaperAdjustment

LARGE_GLARE = 0.03  # share of an object; below it, glare reads as a sheen and another shot is not worth the trouble


def describe_objects(objects: Sequence[FoundObject]) -> str:
    """Name each reference with its evidence, and advise another shot where glare hides much."""
    named = " and ".join(
        f"{found.reference} ({found.match.inliers} inliers, {found.match.coverage:.0%} coverage)" for found in objects
    )
    glare = max(found.glare for found in objects)
    advice = f" Glare hides {glare:.0%} of the object: take another shot from a different angle."
    return f"Restored from {named}.{advice if glare >= LARGE_GLARE else ''}"


def describe_adjustment(adjustment: Adjustment | PaperAdjustment) -> str:
    """List the controls that moved."""
    if adjustment.is_identity:
        return "Left as it is: no adjustment ranked higher."
    controls = adjustment.model_dump(exclude={"kind", "pivot"}, exclude_defaults=True)
    amount = "×{:.2f}" if isinstance(adjustment, PaperAdjustment) else "{:+.2g}"
    moved = (f"{name.replace('_', ' ')} {amount.format(value)}" for name, value in controls.items())
    return f"Adjusted {', '.join(moved)}."
