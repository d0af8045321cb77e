"""The page, and the routes for apps. Photos go as far as this process, and no further."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rehue_shared.errors import require_extra

if TYPE_CHECKING:
    from rehue.client import Client

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8471


def serve(client: "Client", *, host: str = DEFAULT_HOST, port: int = DEFAULT_PORT, origins: Sequence[str] = ()) -> None:
    """Print the page's link, and serve it until the process is interrupted. Port 0 takes a free one.

    Web pages of the `origins` may call the routes for apps. REHUE_UI_SECRET, if set, guards every address.
    """
    require_extra("ui", "fastapi", "psutil", "python_multipart", "segno", "skimage", "uvicorn")
    from rehue.ui.serving import serve_page

    serve_page(client, host=host, port=port, secret=os.environ.get("REHUE_UI_SECRET", "").strip(), origins=origins)
