"""A batch's results: as pictures for the page, and as files to keep."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from rehue.batch.inputs.discovery import RESULT_MARK
from rehue.batch.template import CROP_TEMPLATE, PHOTO_TEMPLATE, NameTemplate
from rehue.rendering import Encoded
from rehue.result import Result
from rehue.ui.answers import file_response
from rehue.ui.archive import stems_of, write_archive
from rehue.ui.batch import Batch, Photo
from rehue.ui.descriptions import Json
from rehue.ui.edits import Changes, Settings
from rehue.ui.pictures import PREVIEW_SIDE, THUMBNAIL_SIDE, as_jpeg, cutout_of, jpeg_response, picture_of
from rehue.ui.routes.batches import NewChanges, TheBatch, ThePhoto
from rehue.ui.spool import Spool
from rehue.ui.tasks import Task
from rehue.ui.workspace import TheWorkspace
from rehue_shared.errors import NotFoundError, UsageError
from rehue_shared.images import open_image

ARCHIVE_NAME = "rehue.zip"

Side = Annotated[int, Query(ge=1, le=PREVIEW_SIDE)]
Place = Annotated[int, Query(ge=0)]
Crop = Annotated[int | None, Query(ge=0)]

router = APIRouter(prefix="/batches/{batch_id}")


@router.get("/photos/{photo_id}/thumbnail")
def thumbnail(batch: TheBatch, photo: ThePhoto) -> Response:
    small = batch.thumbnail(photo)
    if not batch.standing(photo).has_picture:
        return jpeg_response(small)
    return jpeg_response(picture_of(batch.view(photo).result.with_source(open_image(small)), THUMBNAIL_SIDE))


@router.post("/photos/{photo_id}/picture")
def picture(
    batch: TheBatch, photo: ThePhoto, draft: NewChanges, side: Side, crop: Crop = None, original: bool = False
) -> Response:
    """Show the photo or its result, under changes that are not saved and need no server."""
    source = batch.source(photo)
    if original and crop is None:
        return jpeg_response(as_jpeg(source.preview(side).pixels))
    result = _part(batch.view(photo).outcome.edited(batch.edits_after(photo, draft)), crop).with_source(source)
    return jpeg_response(picture_of(result.with_strength(0) if original else result, side))


@router.get("/photos/{photo_id}/picture")
def saved_picture(batch: TheBatch, photo: ThePhoto, side: Side, crop: Crop = None) -> Response:
    return picture(batch, photo, Changes(), side, crop)


@router.get("/photos/{photo_id}/variant")
def variant(batch: TheBatch, photo: ThePhoto, variant: Place) -> Response:
    result = batch.view(photo).outcome.variant(variant).with_source(open_image(batch.thumbnail(photo)))
    return jpeg_response(picture_of(result, THUMBNAIL_SIDE))


@router.get("/photos/{photo_id}/cutout")
def cutout(
    batch: TheBatch, photo: ThePhoto, outline: Annotated[str, Query(pattern=r"^(-?\d+(\.\d+)?(,|$)){8}$")] = ""
) -> Response:
    corners = [float(number) for number in outline.split(",")[:8]] if outline else [0, 0, 1, 1]
    return jpeg_response(cutout_of(batch.source(photo), corners))


@router.get("/photos/{photo_id}/download")
def download(
    batch: TheBatch, photo: ThePhoto, output: Literal["image", "recipe", "lut"], crop: Crop = None
) -> Response:
    settings, result = batch.settings, batch.view(photo).result
    response = file_response(_part(result, crop).with_source(batch.source(photo)), output, partial(_encode, settings))
    cropping = crop is not None
    stem = stems_of(photo.name, _as_saved(result, cropping), _template(settings, cropping))[crop or 0]
    mark = "" if _has_template(settings) else RESULT_MARK.rstrip(".")  # a single download may land beside its photo
    name = PurePosixPath(stem).name + mark
    response.headers["Rehue-Name"] = quote(name + response.headers["Rehue-Suffix"])
    return response


@router.put("/archive")
def start_archive(workspace: TheWorkspace, batch: TheBatch, task: str) -> Json:
    batch = batch.frozen()
    settings, photos = batch.settings, batch.photos
    cropping = settings.crop and settings.job == "restore"
    template = _template(settings, cropping)

    def work(task: Task) -> Json:
        archive = Spool()
        with archive.writing() as file:
            summary = write_archive(
                file,
                [(photo.name, partial(_whole_result, batch, photo, cropping)) for photo in photos],
                template=template,
                encode=partial(_encode, settings, threads=1 if len(photos) > 1 else None),
                advance=lambda done: task.advance(f"{done:,} of {len(photos):,}", done / len(photos)),
            )
        task.file = archive
        return asdict(summary) | {"size": archive.size}

    return workspace.tasks.start(Task(task, "archive", ARCHIVE_NAME), work).describe()


def _whole_result(batch: Batch, photo: Photo, cropping: bool) -> Result:
    return _as_saved(batch.view(photo).result, cropping).with_source(open_image(batch.file(photo)))


def _as_saved(result: Result, cropping: bool) -> Result:
    return result if cropping else replace(result, crops=())


def _part(result: Result, crop: int | None) -> Result:
    if crop is None:
        return result
    if crop >= len(result.crops):
        raise NotFoundError("The photo has no such object.")
    return result.crops[crop]


def _encode(settings: Settings, result: Result, *, threads: int | None = None) -> Encoded:
    return result.encode(settings.format or None, metadata=settings.metadata, threads=threads)


def _has_template(settings: Settings) -> bool:
    return settings.job == "restore" and bool(settings.name.strip())


def _template(settings: Settings, cropping: bool) -> NameTemplate:
    default = CROP_TEMPLATE if cropping else PHOTO_TEMPLATE
    try:
        text = settings.name.strip() if _has_template(settings) else default
        return NameTemplate(text, has_references=True, each=cropping)
    except UsageError:
        advice = "Use {name}, {n}, {reference} or a field of the catalog. Crops need more than {name}."
        raise UsageError(f"The option “File names” cannot be “{settings.name}”. {advice}") from None
