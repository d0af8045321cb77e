"""The server's own code, run in this process. The one module of the client that imports `rehue_server`."""

from pathlib import Path

from rehue_shared.errors import require_extra
from rehue_shared.service import Service


def embedded_service(data: Path | None) -> Service:
    """Serve the library in the folder `data`; with None, an empty one that lives in memory only."""
    subject = "Working without a server (--server or REHUE_SERVER)" if data else "A one-off reference"
    require_extra("server", "faiss", "sklearn", subject=subject)
    from rehue_server.service import LocalService
    from rehue_server.store import memory_store, open_folder

    return LocalService(open_folder(data, lazy=True) if data else memory_store())
