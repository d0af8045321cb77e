"""The Library view's routes. Names have slashes, so they travel in the query."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from rehue.ui.descriptions import Json
from rehue.ui.pictures import THUMBNAIL_SIDE, as_jpeg, jpeg_response
from rehue.ui.uploads import CatalogBody, ReferenceBody
from rehue.ui.workspace import TheWorkspace
from rehue_shared.images import open_image
from rehue_shared.limits import MAX_PAGE
from rehue_shared.wire.documents import AddedReference, ReferencePage

LISTED = 50  # of a catalog's rows or the images that are left over; the rest are counted

router = APIRouter(prefix="/references")


@router.get("")
def list_references(
    workspace: TheWorkspace, after: str = "", search: str = "", limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100
) -> ReferencePage:
    return workspace.client.references.page(after=after, search=search, limit=limit, order="natural")


@router.get("/thumbnail")
def thumbnail(workspace: TheWorkspace, name: str, sha256: str = "") -> Response:
    response = jpeg_response(workspace.client.references.thumbnail(name))
    if sha256:  # with the image's hash in the address, a kept copy cannot go stale
        response.headers["cache-control"] = "private, max-age=3600"
    return response


@router.post("/thumbnail")
def thumbnail_of_file(image: ReferenceBody) -> Response:
    return jpeg_response(as_jpeg(open_image(image).preview(THUMBNAIL_SIDE).pixels))


@router.put("")
def add_reference(workspace: TheWorkspace, name: str, image: ReferenceBody, replace: bool = False) -> AddedReference:
    added = workspace.client.references.add(name, image, replace=replace)
    workspace.library_changes += added.status != "unchanged"
    return added


@router.put("/catalog")
def add_catalog(workspace: TheWorkspace, catalog: CatalogBody) -> Json:
    outcome = workspace.client.references.apply_catalog(catalog)
    workspace.library_changes += outcome.updated
    return {
        "described": outcome.updated + outcome.unchanged,
        "rows_without_image": _listed(outcome.rows_without_image),
        "images_without_row": _listed(outcome.images_without_row),
    }


@router.delete("", status_code=204)
def remove_reference(workspace: TheWorkspace, name: str) -> None:
    workspace.client.references.remove(name)
    workspace.library_changes += 1
    for batch in workspace.batches.items():
        batch.forget(name)


def _listed(items: Sequence[object]) -> Json:
    return {"total": len(items), "first": [str(item) for item in items[:LISTED]]}
