"""The caller's own styles, and the jobs that train them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from rehue_server.api.gate import require_utf8
from rehue_server.api.routes.description import binary_request
from rehue_server.api.worker import call_service, token_of, worker_of
from rehue_server.service import LocalService
from rehue_shared.limits import MAX_BATCH_BYTES
from rehue_shared.web import read_body
from rehue_shared.wire.documents import StyleList, StyleLook, Training, TrainingList

router = APIRouter(prefix="/v1/styles", tags=["styles"], dependencies=[Depends(require_utf8)])

Name = Annotated[str, Query(description="The style's name.", examples=["warm"])]
Job = Annotated[str, Query(description="Names one training. The client makes it up.", examples=["0123456789abcdef"])]


@router.get("", response_model_exclude_defaults=True)
async def list_styles(
    request: Request, revisions: Annotated[bool, Query(description="Give each style's `revision`.")] = False
) -> StyleList:
    """List the styles that are ready for use."""
    styles = await call_service(request, LocalService.list_styles)
    return StyleList(styles=[style if revisions else style.model_copy(update={"revision": ""}) for style in styles])


@router.get("/look")
async def style_look(request: Request, name: Name) -> StyleLook:
    """Tell what a style has learned."""
    return await call_service(request, lambda service: service.style_look(name))


@router.get("/trainings")
async def list_trainings(request: Request) -> TrainingList:
    """List the trainings that are under way or ended lately, newest first."""
    return TrainingList(trainings=await call_service(request, LocalService.list_trainings))


@router.delete("", status_code=204, response_class=Response)
async def remove_style(request: Request, name: Name) -> None:
    """Delete a style."""
    await call_service(request, lambda service: service.remove_style(name))


@router.put(
    "/batches",
    status_code=204,
    response_class=Response,
    openapi_extra=binary_request("A batch of signatures", MAX_BATCH_BYTES),
)
async def upload_signatures(request: Request, name: Name, job: Job, batch: Annotated[int, Query(ge=0)]) -> None:
    """Store one numbered batch for a training. Safe to repeat."""
    worker, owner = worker_of(request), token_of(request).owner
    with worker.uploads.place(owner):
        body = await read_body(request, MAX_BATCH_BYTES)
        await worker.uploads.run(worker.service.for_owner(owner).upload_signatures, name, job, batch, body)


@router.put("/jobs")
async def start_training(request: Request, name: Name, job: Job) -> Training:
    """Queue the training on the batches uploaded. Safe to repeat."""
    return await call_service(request, lambda service: service.start_training(name, job))


@router.get("/jobs")
async def training(request: Request, name: Name, job: Job) -> Training:
    """Tell how a training stands."""
    return await call_service(request, lambda service: service.training(name, job))
