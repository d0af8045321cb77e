"""References' fields. An admin sets them, and whoever may match reads them."""

from typing import Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from pydantic import ValidationError

from rehue_server.api.gate import require_admin
from rehue_server.api.routes.description import JSON
from rehue_server.api.spooling import Download
from rehue_server.api.worker import token_of, worker_of
from rehue_shared.errors import UsageError
from rehue_shared.limits import MAX_BATCH_BYTES
from rehue_shared.web import read_body
from rehue_shared.wire.documents import Document, FieldsByName, FieldsOutcome, Names

D = TypeVar("D", bound=Document)

router = APIRouter(prefix="/v1", tags=["fields"])


def _json_request(kind: type[Document]) -> dict[str, Any]:
    """Describe a body that the route reads itself, since FastAPI would read one of any size."""
    content = {JSON: {"schema": kind.model_json_schema()}}
    return {"requestBody": {"description": f"At most {MAX_BATCH_BYTES:,} bytes.", "required": True, "content": content}}


@router.put("/references/fields", dependencies=[Depends(require_admin)], openapi_extra=_json_request(FieldsByName))
async def set_fields(request: Request) -> FieldsOutcome:
    """Replace the fields of references, without indexing them again."""
    worker = worker_of(request)
    with worker.uploads.place(token_of(request).owner):
        body = await read_body(request, MAX_BATCH_BYTES)
        return await worker.uploads.run(lambda: worker.service.set_fields(_parse(FieldsByName, body).fields))


@router.post("/fields", response_model=FieldsByName, openapi_extra=_json_request(Names))
async def reference_fields(request: Request) -> Response:
    """Get the fields of those of the named references that have any."""
    with worker_of(request).downloads.place(token_of(request).owner):
        body = await read_body(request, MAX_BATCH_BYTES)
    return Download(
        lambda service: FieldsByName(fields=service.reference_fields(_parse(Names, body).names)).to_json(), JSON
    )


def _parse(kind: type[D], body: bytes) -> D:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"The body is not valid at {list(fault['loc'])}: {fault['msg']}.") from None
