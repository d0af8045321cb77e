"""The Photos view's routes: a batch, its photos, and what the user says of each."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from rehue.ui.batch import Batch, Photo, View
from rehue.ui.descriptions import Json, describe_batch, describe_photo, summarize
from rehue.ui.edits import Changes, Settings
from rehue.ui.uploads import PhotoBody, ReferenceBody, json_body
from rehue.ui.workspace import TheWorkspace, Workspace

MAX_NAME = 1000  # characters of a photo's name, folders included

router = APIRouter(prefix="/batches")


async def _batch(workspace: TheWorkspace, batch_id: str) -> Batch:
    return workspace.batch(batch_id)


TheBatch = Annotated[Batch, Depends(_batch)]


async def _photo(batch: TheBatch, photo_id: int) -> Photo:
    return batch.photo(photo_id)


ThePhoto = Annotated[Photo, Depends(_photo)]
NewSettings = Annotated[Settings, json_body(Settings)]
NewChanges = Annotated[Changes, json_body(Changes)]
Name = Annotated[str, Query(max_length=MAX_NAME)]


@router.post("")
def create_batch(workspace: TheWorkspace, settings: NewSettings) -> Json:
    batch = Batch(workspace.client, workspace.caches)
    workspace.configure(batch, settings)
    workspace.batches.put(batch.id, batch)
    return describe_batch(batch)


@router.get("/{batch_id}")
def show_batch(batch: TheBatch) -> Json:
    return describe_batch(batch)


@router.put("/{batch_id}")
def configure_batch(workspace: TheWorkspace, batch: TheBatch, settings: NewSettings) -> Json:
    workspace.configure(batch, settings)
    return describe_batch(batch)


@router.delete("/{batch_id}", status_code=204)
def end_batch(workspace: TheWorkspace, batch: TheBatch) -> None:
    workspace.batches.discard(batch.id)
    for photo in batch.photos:
        batch.remove(photo)


@router.post("/{batch_id}/references")
def add_own_reference(batch: TheBatch, name: Name, image: ReferenceBody) -> str:
    return batch.add_reference(name, image)


@router.post("/{batch_id}/photos")
def add_photo(batch: TheBatch, name: Name, photo: PhotoBody, reference: str | None = None) -> Json:
    return summarize(batch, batch.add(name, photo, reference=reference))


@router.get("/{batch_id}/photos/{photo_id}")
def show_photo(workspace: TheWorkspace, batch: TheBatch, photo: ThePhoto) -> Json:
    return _described(workspace, batch, photo, batch.view(photo))


@router.patch("/{batch_id}/photos/{photo_id}")
def edit_photo(workspace: TheWorkspace, batch: TheBatch, photo: ThePhoto, changes: NewChanges) -> Json:
    return _described(workspace, batch, photo, batch.edit(photo, changes))


@router.post("/{batch_id}/photos/{photo_id}/follow")
def follow(workspace: TheWorkspace, batch: TheBatch, photo: ThePhoto, leader: int) -> Json:
    return _described(workspace, batch, photo, batch.follow(photo, batch.photo(leader)))


@router.delete("/{batch_id}/photos/{photo_id}", status_code=204)
def remove_photo(batch: TheBatch, photo: ThePhoto) -> None:
    batch.remove(photo)


def _described(workspace: Workspace, batch: Batch, photo: Photo, view: View) -> Json:
    return describe_photo(batch, photo, view, embedded=workspace.client.server is None)
