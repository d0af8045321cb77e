"""Where a library is kept: in a folder, in memory, or in an OpenSearch cluster."""

from pathlib import Path

from rehue_server.store.contract import OpenSearchOptions
from rehue_server.store.sqlite import open_folder, open_memory
from rehue_server.store.store import Store
from rehue_shared.errors import require_extra

__all__ = ["OpenSearchOptions", "Store", "memory_store", "open_folder", "open_store"]


def open_store(data: Path, opensearch: OpenSearchOptions | None = None) -> Store:
    """Open the library in the cluster if one is given, else in the folder `data`. A missing one is made."""
    if opensearch is None:
        return open_folder(data)
    require_extra("opensearch", "opensearchpy")
    from rehue_server.store.opensearch import open_cluster

    return open_cluster(opensearch)


def memory_store() -> Store:
    """Make an empty library that touches no disk."""
    return open_memory()
