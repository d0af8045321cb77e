"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

from fastapi import FastAPI
from starlette.middleware import Middleware

from rehue_server.api.gate import Gate
from rehue_server.api.recorder import Recorder
from rehue_server.api.routes import fields, operation, queries, references, styles
from rehue_server.api.worker import Worker
from rehue_server.settings import Settings
from rehue_shared import __version__
from rehue_shared.web import answer_errors_as_problems
from rehue_shared.wire.problem import PROBLEM_JSON, Problem


class _Api(FastAPI):
    """Adds to the description what the middleware does: tokens and problem details."""

    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        description["security"] = [{"token": []}]
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        return description


def create_app(settings: Settings) -> FastAPI:
    """Build the app. It opens the store when it starts, and closes it when it stops."""

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, Worker]]:
        with closing(Worker(settings)) as worker:
            yield {"worker": worker}

    problem = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    app = _Api(
        title="rehue",
        summary="Answers the features or the signature of a photo with what corrects its colors.",
        version=__version__,
        lifespan=lifespan,
        middleware=[Middleware(Recorder), Middleware(Gate)],
        responses={"default": {"description": "An error, as RFC 9457 problem details.", "content": problem}},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # Both pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    answer_errors_as_problems(app)
    for routes in (queries, references, fields, styles, operation):
        app.include_router(routes.router)
    return app
