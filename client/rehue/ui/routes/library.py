"""The Library view's routes. Names have slashes, so they travel in the query."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from rehue.ui.state import ReferenceBody, TheCamera
from rehue_shared.limits import MAX_PAGE
from rehue_shared.wire.documents import AddedReference, ReferencePage

router = APIRouter(prefix="/references")


@router.get("")
def list_references(
    camera: TheCamera, after: str = "", search: str = "", limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100
) -> ReferencePage:
    return camera.client.references.page(after=after, search=search, limit=limit)


@router.get("/thumbnail")
def thumbnail(camera: TheCamera, name: str) -> Response:
    # The page puts the image's hash in the address, so a kept copy cannot go stale.
    headers = {"cache-control": "private, max-age=3600"}
    return Response(camera.client.references.thumbnail(name), headers=headers, media_type="image/jpeg")


@router.put("")
def add_reference(camera: TheCamera, name: str, image: ReferenceBody, replace: bool = False) -> AddedReference:
    return camera.client.references.add(name, image, replace=replace)


@router.delete("", status_code=204)
def remove_reference(camera: TheCamera, name: str) -> None:
    camera.client.references.remove(name)
