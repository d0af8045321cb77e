"""The page, and the one-call routes for scripts. Photos go as far as this process, and no further."""

from typing import TYPE_CHECKING

from rehue_shared.errors import require_extra

if TYPE_CHECKING:
    from rehue.client import Client

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8471


def serve(client: "Client", *, host: str = DEFAULT_HOST, port: int = DEFAULT_PORT) -> None:
    """Print the page's link, and serve it until the process is interrupted. Port 0 takes a free one."""
    require_extra("ui", "fastapi", "psutil", "segno", "skimage", "uvicorn")
    from rehue.ui.serving import serve_page

    serve_page(client, host=host, port=port)
