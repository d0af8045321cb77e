"""The library, for admins. Names travel in the query, where no client or proxy resolves their dots and slashes."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from rehue_server.api.gate import require_admin, require_utf8
from rehue_server.api.routes.description import BinaryResponse, binary_content, binary_request
from rehue_server.api.worker import chore, token_of, worker_of
from rehue_shared.limits import MAX_PAGE, MAX_REFERENCE_BYTES
from rehue_shared.web import read_body
from rehue_shared.wire.documents import AddedReference, ReferencePage

router = APIRouter(
    prefix="/v1/references", tags=["references"], dependencies=[Depends(require_admin), Depends(require_utf8)]
)

Name = Annotated[str, Query(description="A relative path, with `/` between its parts.", examples=["covers/cat.jpg"])]


@router.put("", openapi_extra=binary_request("An image file", MAX_REFERENCE_BYTES))
async def add_reference(request: Request, name: Name, replace: bool = False) -> AddedReference:
    """Store an image, searchable on return. The same file again changes nothing; another needs `replace`."""
    worker = worker_of(request)
    with worker.uploads.place(token_of(request).owner):
        async with worker.images_in_memory:
            image = await read_body(request, MAX_REFERENCE_BYTES)
            return await worker.uploads.run(worker.service.add_reference, name, image, replace=replace)


@router.get("")
async def list_references(
    request: Request,
    after: Annotated[str, Query(description="The `next` of the page before.")] = "",
    search: Annotated[str, Query(description="Text that a name must contain, in any letter case.")] = "",
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
) -> ReferencePage:
    """List one page of references, in order of name."""
    return await chore(request, lambda service: service.list_references(after=after, search=search, limit=limit))


@router.delete("", status_code=204, response_class=Response)
async def remove_reference(request: Request, name: Name) -> None:
    """Take a reference out of the library."""
    await chore(request, lambda service: service.remove_reference(name))


@router.get("/image", response_class=BinaryResponse, responses={200: binary_content()})
async def reference_image(request: Request, name: Name) -> Response:
    """Download a reference's file, as it was added."""
    return BinaryResponse(await chore(request, lambda service: service.reference_image(name)))


@router.get("/thumbnail", response_class=Response, responses={200: binary_content("image/jpeg")})
async def reference_thumbnail(request: Request, name: Name) -> Response:
    """Download a small JPEG of a reference."""
    return Response(await chore(request, lambda service: service.reference_thumbnail(name)), media_type="image/jpeg")
