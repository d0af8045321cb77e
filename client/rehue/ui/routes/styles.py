"""The Styles view's routes. Favorites arrive one by one, and only a small copy of each waits for the training."""

import secrets
from dataclasses import asdict
from typing import Annotated

import numpy as np
from fastapi import APIRouter

from rehue.enhance.adjustments import PREVIEW_SIDE
from rehue.ui.descriptions import Json
from rehue.ui.tasks import Task
from rehue.ui.uploads import PhotoBody, json_body
from rehue.ui.workspace import TheWorkspace
from rehue_shared.errors import TooLargeError, UsageError
from rehue_shared.images import open_image
from rehue_shared.limits import MAX_STYLES
from rehue_shared.names import check_name
from rehue_shared.wire.batch import require_enough
from rehue_shared.wire.documents import StyleInfo

MAX_FAVORITES = 400  # the workspace has room for small copies of this many

router = APIRouter(prefix="/styles")


@router.get("")
def list_styles(workspace: TheWorkspace) -> list[StyleInfo]:
    return workspace.client.styles.list()


@router.get("/check")
def check(workspace: TheWorkspace, photos: int, name: str = "") -> Json:
    """Refuse what a training would, before any photo is sent."""
    name = check_name(name, what="style")
    require_enough(photos)
    if photos > MAX_FAVORITES:
        raise TooLargeError(f"The page takes {MAX_FAVORITES} favorites at most. Choose fewer.")
    if workspace.tasks.is_training(name):
        raise UsageError(f"“{name}” is in training now. Wait for that to end, or choose another name.")
    names = [style.name for style in workspace.client.styles.list()]
    if name not in names and len(names) >= MAX_STYLES:
        raise TooLargeError(f"You can have {MAX_STYLES} styles at most. Remove one first.")
    return {"name": name, "taken": name in names}


@router.post("/favorites")
def hold_favorite(workspace: TheWorkspace, photo: PhotoBody) -> str:
    preview = open_image(photo).preview(PREVIEW_SIDE)
    pixels = preview.pixels if preview.opaque is None else np.dstack([preview.pixels, preview.opaque * np.uint8(255)])
    key = secrets.token_hex(12)
    workspace.favorites.put(key, pixels, pixels.nbytes)
    return key


@router.put("")
def train(workspace: TheWorkspace, name: str, task: str, keys: Annotated[list[str], json_body(list[str])]) -> Json:
    def work(task: Task) -> Json:
        favorites = [pixels for key in keys if (pixels := workspace.favorites.get(key)) is not None]
        for key in keys:
            workspace.favorites.discard(key)
        if len(favorites) < len(keys):
            raise UsageError("rehue no longer holds all the favorites, as others needed the room. Try again.")
        return asdict(workspace.client.styles.train(name, favorites, progress=task.advance))

    return workspace.tasks.start(Task(task, "training", name), work).describe()


@router.delete("", status_code=204)
def remove_style(workspace: TheWorkspace, name: str) -> None:
    workspace.client.styles.remove(name)
