"""What a load balancer and a monitor ask."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from rehue_server.api.worker import worker_of
from rehue_shared.wire.documents import Document

router = APIRouter(tags=["operation"])


class Health(Document):
    """The server can answer."""

    status: Literal["ok"]


@router.get("/healthz", openapi_extra={"security": []})
async def healthz() -> Health:
    """Tell that the server is up and can read its store."""
    return Health(status="ok")  # the gate has just read the store


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Report requests, latency, bytes and matches, summed over all workers, in Prometheus' text format."""
    worker = worker_of(request)
    # In no queue, since it is needed most when the queues are full.
    return Response(await worker.checks.run(worker.metrics.exposition), media_type=CONTENT_TYPE_PLAIN_0_0_4)
