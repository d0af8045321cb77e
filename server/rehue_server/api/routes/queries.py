"""The hot routes. They declare no parameters or dependencies, since FastAPI would solve those on every call."""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response

from rehue_server.api.routes.description import JSON, BinaryResponse, binary_content, binary_request
from rehue_server.api.worker import call_service, token_of, worker_of
from rehue_server.service import LocalService
from rehue_shared.limits import MAX_QUERY_BYTES
from rehue_shared.web import read_body
from rehue_shared.wire import enhance as enhance_wire
from rehue_shared.wire import match as match_wire
from rehue_shared.wire.documents import Document

BINARY_OR_JSON = {"description": f"Binary, or JSON on `Accept: {JSON}`.", **binary_content()}

router = APIRouter(prefix="/v1", tags=["queries"])


@router.post(
    "/match",
    response_model=match_wire.MatchDocument,
    responses={200: BINARY_OR_JSON},
    openapi_extra=binary_request("The coded features of a photo", MAX_QUERY_BYTES),
)
async def match(request: Request) -> Response:
    """Find the reference that a photo shows."""
    worker = worker_of(request)
    reply = await _ask(request, worker.service.match)
    worker.metrics.count_match(found=match_wire.is_match(reply))
    return await _respond(request, reply, match_wire.reply_document)


@router.post(
    "/enhance",
    response_model=enhance_wire.EnhanceDocument,
    responses={200: BINARY_OR_JSON},
    openapi_extra=binary_request("The signature of a photo", MAX_QUERY_BYTES),
)
async def enhance(request: Request) -> Response:
    """Find the best adjustments for a photo."""
    reply = await _ask(request, worker_of(request).service.for_owner(token_of(request).owner).enhance)
    return await _respond(request, reply, enhance_wire.reply_document)


@router.get("/codec", response_class=BinaryResponse, responses={200: binary_content()})
async def codec(request: Request) -> Response:
    """Get the codec that the features of a match request must be coded with."""
    return BinaryResponse(await call_service(request, LocalService.codec))


async def _ask(request: Request, answer: Callable[[bytes], bytes]) -> bytes:
    queue = worker_of(request).queries
    with queue.place(token_of(request).owner):
        return await queue.run(answer, await read_body(request, MAX_QUERY_BYTES))


async def _respond(request: Request, reply: bytes, describe: Callable[[bytes], Document]) -> Response:
    if JSON not in request.headers.get("accept", "").lower():
        return BinaryResponse(reply)
    document = await worker_of(request).queries.run(describe, reply)
    return Response(document.model_dump_json(), media_type=JSON)
