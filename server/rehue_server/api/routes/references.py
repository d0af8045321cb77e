"""The library, for admins. Names travel in the query, where no client or proxy resolves their dots and slashes."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from rehue_server.api.gate import require_admin, require_utf8
from rehue_server.api.routes.description import BINARY, JSON, BinaryResponse, binary_content, binary_request
from rehue_server.api.spooling import Download, spooled_body
from rehue_server.api.worker import call_service, token_of, worker_of
from rehue_shared.limits import MAX_PAGE, MAX_REFERENCE_BYTES
from rehue_shared.wire.documents import AddedReference, Order, ReferencePage

router = APIRouter(
    prefix="/v1/references", tags=["references"], dependencies=[Depends(require_admin), Depends(require_utf8)]
)

Name = Annotated[str, Query(description="A relative path, with `/` between its parts.", examples=["covers/cat.jpg"])]


@router.put("", openapi_extra=binary_request("An image file", MAX_REFERENCE_BYTES))
async def add_reference(request: Request, name: Name, replace: bool = False) -> AddedReference:
    """Store an image, searchable on return. The same file again changes nothing; another needs `replace`."""
    worker = worker_of(request)
    with worker.uploads.place(token_of(request).owner):
        async with spooled_body(request, MAX_REFERENCE_BYTES) as file:
            return await worker.uploads.run(lambda: worker.service.add_reference(name, file.read(), replace=replace))


@router.get("", response_model=ReferencePage)
async def list_references(
    after: Annotated[str, Query(description="The `next` of the page before.")] = "",
    search: Annotated[str, Query(description="Text that a name or a field must have, accents and case aside.")] = "",
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
    order: Annotated[Order, Query(description="By code point, or as a file browser sorts.")] = "name",
) -> Response:
    """List one page of references."""
    return Download(
        lambda service: service.list_references(after=after, search=search, limit=limit, order=order).to_json(), JSON
    )


@router.delete("", status_code=204, response_class=Response)
async def remove_reference(request: Request, name: Name) -> None:
    """Take a reference out of the library."""
    await call_service(request, lambda service: service.remove_reference(name))


@router.get("/image", response_class=BinaryResponse, responses={200: binary_content()})
async def reference_image(name: Name) -> Response:
    """Download a reference's file, as it was added."""
    return Download(lambda service: service.reference_image(name), BINARY)


@router.get("/thumbnail", response_class=Response, responses={200: binary_content("image/jpeg")})
async def reference_thumbnail(request: Request, name: Name) -> Response:
    """Download a small JPEG of a reference."""
    return Response(
        await call_service(request, lambda service: service.reference_thumbnail(name)), media_type="image/jpeg"
    )
