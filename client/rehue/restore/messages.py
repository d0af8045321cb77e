"""What a restored result says to a person."""

from collections.abc import Sequence

from rehue.restore.found import FoundObject
from rehue_shared.limits import MAX_OBJECTS

LARGE_GLARE = 0.03  # share of an object; below it, glare reads as a sheen and another shot is not worth the trouble
MOST_NAMED = 3  # objects in one message


def restore_message(objects: Sequence[FoundObject], *, cropping: bool = False) -> str:
    """Name the references, and say what a person should check or do better."""
    names = [f"{found.reference} ({found.confidence:.0%} sure)" for found in objects[:MOST_NAMED]]
    if len(objects) > MOST_NAMED:
        names.append(f"{len(objects) - MOST_NAMED} more")
    sentences = [f"Restored from {' and '.join(names)}."]
    if len(objects) == MAX_OBJECTS:
        sentences.append(f"The search stopped at the limit of {MAX_OBJECTS} objects: shoot any others apart.")
    if doubtful := [found for found in objects if found.doubtful]:
        sentences.append(
            f"Check {doubtful[0].reference}: the photo could show another edition, or a reference much like it."
        )
    if (glare := max(found.glare for found in objects)) >= LARGE_GLARE:
        sentences.append(f"Glare hides {glare:.0%} of the object: take another shot from a different angle.")
    if cropping and objects[0].shape == "scene":
        sentences.append("There is nothing to crop in a scene, so this is the whole photo.")
    return " ".join(sentences)
