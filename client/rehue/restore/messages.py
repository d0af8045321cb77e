"""What a restored result says to a person."""

from collections.abc import Sequence

from rehue.restore.found import FoundObject

LARGE_GLARE = 0.03  # share of an object; below it, glare reads as a sheen and another shot is not worth the trouble


def restore_message(objects: Sequence[FoundObject]) -> str:
    """Name each reference with its evidence, and advise another shot where glare hides much."""
    named = " and ".join(
        f"{found.reference} ({found.match.inliers} inliers, {found.match.coverage:.0%} coverage)" for found in objects
    )
    glare = max(found.glare for found in objects)
    advice = f" Glare hides {glare:.0%} of the object: take another shot from a different angle."
    return f"Restored from {named}.{advice if glare >= LARGE_GLARE else ''}"
