"""Documents in the cluster. A version is the primary term and sequence number of the last write."""

import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator

from rehue_server.store.contract import Stored
from rehue_server.store.opensearch.cluster import Cluster, Write, blob, version_of
from rehue_shared.errors import UnavailableError

_INDEX = "documents"
_CONTEND_SECONDS = 30
_MOST_KINDS = 1000
_KEPT_STAMPS = 64  # more updates than fit between one's write and its next read


def retry_conflicts() -> Iterator[None]:
    """Pace the attempts at a conditional write that other servers may win, and give up in the end."""
    deadline, pause = time.monotonic() + _CONTEND_SECONDS, 0.005
    while time.monotonic() < deadline:
        yield
        time.sleep(random.uniform(0, pause))
        pause = min(2 * pause, 0.1)
    raise UnavailableError("Too many servers are writing to the library at once. Try again.")


class ClusterDocuments:
    """Implements `contract.Documents`."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._updating = threading.RLock()  # this process's threads take turns rather than undo each other's attempts

    def get(self, kind: str, key: str) -> Stored | None:
        found = self._cluster.get(_INDEX, [f"{kind}/{key}"]).values()
        return next((Stored(blob(document.fields["value"]), document.version) for document in found), None)

    def version(self, kind: str, key: str) -> str | None:
        return next((document.version for document in self._cluster.get(_INDEX, [f"{kind}/{key}"], ()).values()), None)

    def kinds(self) -> list[str]:
        body = {"size": 0, "aggs": {"kinds": {"terms": {"field": "kind", "size": _MOST_KINDS}}}}
        return sorted(
            bucket["key"] for bucket in self._cluster.search(_INDEX, body)["aggregations"]["kinds"]["buckets"]
        )

    def keys(self, kind: str, prefix: str = "") -> list[str]:
        pages = self._cluster.scan(_INDEX, {"prefix": {"key": f"{kind}/{prefix}"}})
        return [key.removeprefix(f"{kind}/") for page in pages for key in page]

    def put(self, kind: str, key: str, value: bytes) -> str:
        [account] = self._cluster.write([Write(_INDEX, f"{kind}/{key}", {"kind": kind, "value": value})])
        return version_of(account)

    def swap(self, kind: str, key: str, value: bytes, *, expected: str | None) -> str | None:
        return self._cluster.swap([(Write(_INDEX, f"{kind}/{key}", {"kind": kind, "value": value}), expected)])[0]

    def update(self, kind: str, key: str, change: Callable[[bytes | None], bytes]) -> bytes:
        # The document lists its last updates, since a conflict does not prove that this one was not applied.
        stamp, value = secrets.token_hex(6), b""
        with self._updating:
            for _ in retry_conflicts():
                held = self._cluster.get(_INDEX, [f"{kind}/{key}"]).get(f"{kind}/{key}")
                stamps = held.fields.get("updates", []) if held else []
                if stamp in stamps:
                    break
                value = change(blob(held.fields["value"]) if held else None)
                fields = {"kind": kind, "value": value, "updates": [*stamps, stamp][-_KEPT_STAMPS:]}
                if all(self._cluster.swap([(Write(_INDEX, f"{kind}/{key}", fields), held.version if held else None)])):
                    break
        return value

    def delete(self, kind: str, key: str) -> bool:
        [account] = self._cluster.write([Write(_INDEX, f"{kind}/{key}", None)])
        return bool(account["result"] == "deleted")

    def allocate_ids(self, kind: str, key: str, count: int) -> list[int]:
        """Draw numbers that nobody else gets: OpenSearch counts a document's writes, with no contention."""
        writes = [Write(_INDEX, f"{kind}/{key}", {"kind": kind, "value": b""})] * count
        return [account["_version"] for account in self._cluster.write(writes)]
