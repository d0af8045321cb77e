"""The app: the static page, the routes that it calls, and those for apps."""

import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from rehue.client import Client
from rehue.ui.access import HEALTH_PATH, Guard, check_origin
from rehue.ui.openapi import describe_api
from rehue.ui.routes import apps, batches, library, results, samples, styles, tasks
from rehue.ui.workspace import Workspace
from rehue_shared.web import answer_errors_as_problems

STATIC = Path(__file__).with_name("static")

# Windows takes these from its registry, where other programs leave text/plain. A browser then runs no module.
_MEDIA_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(client: Client, *, secret: str = "", origins: Sequence[str] = ()) -> FastAPI:
    """Return the app. Without a secret it answers under loopback names only."""
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = FastAPI(openapi_url=None, lifespan=_ending_tasks)
    app.state.workspace = Workspace(client)
    app.add_middleware(Guard, secret=secret, origins={check_origin(origin) for origin in origins})
    answer_errors_as_problems(app)
    for routes in (apps, batches, results, tasks, samples, library, styles):
        app.include_router(routes.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/openapi.json")
    async def openapi() -> JSONResponse:
        return JSONResponse(describe_api())

    @app.get(HEALTH_PATH)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app


@asynccontextmanager
async def _ending_tasks(app: FastAPI) -> AsyncIterator[None]:
    yield
    tasks = app.state.workspace.tasks
    for task in tasks.all():
        tasks.dismiss(task.id)
