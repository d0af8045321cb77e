"""Gives every request an answer, a line in the log and a count in the metrics."""

import asyncio
import json
import logging
import time
from dataclasses import dataclass

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rehue_server.api.worker import worker_of
from rehue_shared.errors import RehueError, UnavailableError
from rehue_shared.web import problem_response

log = logging.getLogger(__name__)


@dataclass
class _Tally:
    """One request's two channels, counting what passes."""

    inward: Receive
    outward: Send
    status: int = 0
    bytes_up: int = 0
    bytes_down: int = 0
    fault: str = ""
    """What the caller was told, if the failure was the server's own: its operator needs to know too."""

    async def receive(self) -> Message:
        message = await self.inward()
        self.bytes_up += len(message.get("body", b""))
        return message

    async def send(self, message: Message) -> None:
        self.status = message.get("status", self.status)
        self.bytes_down += len(message.get("body", b""))
        if self.status >= 500 and "body" in message:
            self.fault = json.loads(message["body"])["detail"]
        await self.outward(message)


class Recorder:
    """Middleware. It records a route's own name and never the URL, the headers or the bodies."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, tally = time.perf_counter(), _Tally(receive, send)
        try:
            await self._app(scope, tally.receive, tally.send)
        except asyncio.CancelledError:  # only a shutdown that has run out of patience cancels a request
            await problem_response(UnavailableError("The server is stopping. Try again."))(scope, receive, tally.send)
        except Exception as error:
            if not isinstance(error, RehueError):
                log.exception("unexpected failure")
            await problem_response(error)(scope, receive, tally.send)
        _record(scope, tally, time.perf_counter() - start)


def _record(scope: Scope, tally: _Tally, seconds: float) -> None:
    route = scope["endpoint"].__name__ if "endpoint" in scope else "none"
    worker_of(Request(scope)).metrics.count_request(route, tally.status, seconds, tally.bytes_up, tally.bytes_down)
    token = scope["state"].get("token")
    fields = {
        "route": route,
        "status": tally.status,
        "ms": round(seconds * 1000, 1),
        "bytes_up": tally.bytes_up,
        "bytes_down": tally.bytes_down,
        "caller": token.name if token else None,
    }
    if tally.fault:
        log.warning("request", extra={"fields": {**fields, "fault": tally.fault}})
    else:
        log.info("request", extra={"fields": fields})
