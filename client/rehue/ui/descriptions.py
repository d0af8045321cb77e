"""Batches, photos and outcomes as the JSON that the page draws."""

from typing import Any

from rehue.batch.doubts import Doubt, as_candidate, doubts_of
from rehue.restore.found import FoundObject
from rehue.restore.messages import LARGE_GLARE
from rehue.transport.traffic import Link
from rehue.ui.batch import Batch, Photo, View, stamp_of
from rehue.ui.edits import Edits
from rehue.ui.jobs import RestoreJob, settings_of
from rehue_shared.adjustment.controls import CONTROLS
from rehue_shared.options import MAX_STRENGTH

MAIN_CONTROLS = ("exposure", "contrast", "shadows", "backlight", "temperature", "tint", "saturation")

Json = dict[str, Any]


def describe_batch(batch: Batch) -> Json:
    """Give the settings, and each photo as the strip shows it."""
    return {"id": batch.id, "settings": batch.settings, "photos": [summarize(batch, photo) for photo in batch.photos]}


def summarize(batch: Batch, photo: Photo) -> Json:
    """Give a photo as the strip shows it. `pictures` counts what it adds to the ZIP."""
    standing = batch.standing(photo)
    return {
        "id": photo.id,
        "name": photo.name,
        "width": photo.width,
        "height": photo.height,
        "size": photo.file.size,
        "edited": photo.edits != Edits(reference=photo.edits.reference),
        "stamp": standing.stamp,
        "state": standing.state,
        "pictures": (batch.settings.crop and standing.crops) or int(standing.has_picture),
    }


def describe_photo(batch: Batch, photo: Photo, view: View, *, embedded: bool) -> Json:
    """Give a photo with its edits and its outcome. The catalog's fields are left alone, so they do not travel."""
    result, job = view.result, view.job
    recipe, own = result.recipe, job.own if isinstance(job, RestoreJob) else None
    glare = max((found.glare for found in result.objects), default=0)
    objects = sorted(result.objects, key=lambda found: found.number)
    outcome = {
        "stamp": view.stamp,
        "job_stamp": stamp_of(photo.key, job),
        "job": "restore" if isinstance(job, RestoreJob) else "enhance",
        "status": result.status,
        "style": recipe and recipe.style,
        "strength": recipe.strength if recipe else 1,
        "max_strength": MAX_STRENGTH[recipe.edit] if recipe else 1,
        "objects": [_object(found, cropped=bool(result.crops)) for found in objects],
        "doubts": list(map(_doubt, doubts_of(result))),
        "glare": float(glare) if glare >= LARGE_GLARE else 0,
        "at_limit": result.at_limit,
        "own_reference": own and {"name": own.name, "matched": view.outcome.matched_own},
        "empty_library": view.outcome.empty_library,
        "variants": 1 + len(view.outcome.result.variants),
        "controls": [_control(*item) for item in settings_of(view.outcome.variant(view.edits.variant)).items()],
        "meter": {link: view.outcome.result.traffic.report(link) for link in Link},
        "embedded": embedded or view.outcome.matched_own,
    }
    return summarize(batch, photo) | {"edits": view.edits, "outcome": outcome}


def _object(found: FoundObject, *, cropped: bool) -> Json:
    return as_candidate(found).report() | {"shape": found.shape, "crop": cropped and found.shape != "scene"}


def _doubt(doubt: Doubt) -> Json:
    return {"outline": doubt.choices[0].outline, "candidates": [choice.report() for choice in doubt.choices]}


def _control(name: str, chosen: float) -> Json:
    return CONTROLS[name]._asdict() | {"name": name, "chosen": chosen, "main": name in MAIN_CONTROLS}
