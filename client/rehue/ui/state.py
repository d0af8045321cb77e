"""What the routes share, and how they take in a body."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Request

from rehue.client import Client
from rehue.recipe import MAX_RECIPE_BYTES
from rehue.ui.shelf import Shelf
from rehue_shared.arrays import Bytes
from rehue_shared.errors import UsageError
from rehue_shared.images import Source
from rehue_shared.limits import MAX_REFERENCE_BYTES
from rehue_shared.web import read_body

MAX_UPLOAD_BYTES = 192 * 2**20  # a 48 MP TIFF fits
PHOTO_SHELF_BYTES = 256 * 2**20  # twenty JPEGs from a phone, or five HEICs
FAVORITE_SHELF_BYTES = 256 * 2**20  # small copies of the 400 photos that the page trains on at most
MAX_IDS_BYTES = 16 * 2**10  # and their ids, one a line
TURNS = 4  # bodies read and worked on at once: memory against the wait of a second user


@dataclass(frozen=True)
class Camera:
    """The state of one page's process."""

    client: Client
    photos: Shelf[Source] = field(default_factory=lambda: Shelf(PHOTO_SHELF_BYTES))
    favorites: Shelf[Bytes] = field(default_factory=lambda: Shelf(FAVORITE_SHELF_BYTES))
    trainings: dict[str, tuple[str, float]] = field(default_factory=dict)
    """The stage and share done of each style in training."""
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(TURNS))


async def _camera(request: Request) -> Camera:
    camera: Camera = request.app.state.camera
    return camera


TheCamera = Annotated[Camera, Depends(_camera)]


def _body(limit: int) -> Any:
    async def take_turn(request: Request, camera: TheCamera) -> AsyncIterator[bytes]:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise UsageError("Send the file itself as the body, not a form: curl --data-binary @photo.jpg")
        async with camera.turns:  # a request that waits here has not been read, so it takes no memory
            yield await read_body(request, limit)

    return Depends(take_turn)


PhotoBody = Annotated[bytes, _body(MAX_UPLOAD_BYTES)]
ReferenceBody = Annotated[bytes, _body(MAX_REFERENCE_BYTES)]
IdsBody = Annotated[bytes, _body(MAX_IDS_BYTES)]
RecipeBody = Annotated[bytes, _body(MAX_RECIPE_BYTES)]
