"""The app: the static page, the routes that it calls, and those for scripts."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from rehue.client import Client
from rehue.ui.access import HEALTH_PATH, Guard
from rehue.ui.routes import library, photos, samples, scripts, styles
from rehue.ui.state import Camera
from rehue_shared.web import answer_errors_as_problems

STATIC = Path(__file__).with_name("static")


def create_app(client: Client, *, secret: str | None = None) -> FastAPI:
    """Return the app. Without a secret it answers under loopback names only."""
    app = FastAPI(openapi_url=None)
    app.state.camera = Camera(client)
    app.add_middleware(Guard, secret=secret)
    answer_errors_as_problems(app)
    for routes in (scripts, photos, samples, library, styles):
        app.include_router(routes.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get(HEALTH_PATH)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app
