"""The Styles view's routes. Favorites arrive one by one, and only a small copy of each waits for the training."""

from dataclasses import asdict
from typing import Any

import numpy as np
from fastapi import APIRouter

from rehue.enhance.adjustments import PREVIEW_SIDE
from rehue.ui.state import IdsBody, PhotoBody, TheCamera
from rehue_shared.images import open_image
from rehue_shared.wire.documents import StyleInfo

router = APIRouter(prefix="/styles")


@router.get("")
def list_styles(camera: TheCamera) -> list[StyleInfo]:
    return camera.client.styles.list()


@router.post("/favorites")
def hold_favorite(camera: TheCamera, photo: PhotoBody) -> dict[str, str]:
    preview = open_image(photo).preview(PREVIEW_SIDE)
    pixels = preview.pixels if preview.opaque is None else np.dstack([preview.pixels, preview.opaque * np.uint8(255)])
    return {"id": camera.favorites.put(pixels, pixels.nbytes)}


@router.put("")
def train(camera: TheCamera, name: str, ids: IdsBody) -> dict[str, Any]:
    def note_progress(stage: str, share: float) -> None:
        camera.trainings[name] = stage, share

    keys = ids.decode(errors="replace").split()
    try:
        favorites = [camera.favorites.get(key) for key in keys]
        return asdict(camera.client.styles.train(name, favorites, progress=note_progress))
    finally:
        camera.trainings.pop(name, None)
        for key in keys:
            camera.favorites.discard(key)


@router.get("/progress")
async def progress(camera: TheCamera, name: str) -> dict[str, Any]:
    stage, share = camera.trainings.get(name, ("reading", 0.0))
    return {"stage": stage, "share": share}


@router.delete("", status_code=204)
def remove_style(camera: TheCamera, name: str) -> None:
    camera.client.styles.remove(name)
