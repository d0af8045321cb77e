"""A library's five indices. Only what is searched is mapped; the rest lies in each document's source."""

from functools import partial

from rehue_server.store.contract import FORMAT, check_format
from rehue_server.store.opensearch.cluster import Cluster, Json
from rehue_server.store.opensearch.names import upgrade_names
from rehue_shared.errors import StorageError

# Every document also has its id in `key`, to sort and page by. "documents" is made last, and marks a whole library.
_FIELDS = {
    "names": {"folded": "keyword", "sort_key": "keyword"},
    "images": {"written": "long"},
    "entries": {"edition": "keyword"},  # the name of a build
    "segments": {"segment": "keyword"},
    "documents": {"kind": "keyword"},
}
_DERIVED = "segments"


def prepare_indices(cluster: Cluster, *, shards: int) -> None:
    """Make the indices of a new library, upgrade an old one, and refuse one that is foreign, newer or incomplete."""
    names = [cluster.index(name) for name in _FIELDS]
    found = cluster.call(cluster.client.indices.get_mapping, index=names, ignore_unavailable=True)
    for name, index in found.items():
        version = index["mappings"].get("_meta", {}).get("rehue")
        if version is None:
            raise StorageError(f"The index {name} is not rehue's. Choose another REHUE_OPENSEARCH_PREFIX.")
        check_format(version, cluster.place)
    for name in [name for name in _FIELDS if cluster.index(name) not in found]:
        if cluster.index("documents") in found and name != _DERIVED:
            raise StorageError(f"The index {cluster.index(name)} is gone. Restore it from a snapshot.")
        reply = cluster.call(
            cluster.client.indices.create, index=cluster.index(name), body=_layout(name, shards), ignore=400
        )
        if "error" in reply and reply["error"]["type"] != "resource_already_exists_exception":
            raise cluster.unavailable(reply["error"]["reason"])
    if len(found) < len(names):  # another server may have made them a moment ago
        cluster.call(cluster.client.cluster.health, index=names, wait_for_status="yellow")
    if (index := found.get(cluster.index("names"))) and index["mappings"]["_meta"]["rehue"] < FORMAT:
        _upgrade(cluster)


def _upgrade(cluster: Cluster) -> None:
    """Only the names have changed since format 1. They are marked last, so an interrupted upgrade is done again."""
    change = partial(cluster.call, cluster.client.indices.put_mapping, index=cluster.index("names"))
    change(body={"properties": _properties("names")})
    upgrade_names(cluster)
    change(body={"_meta": {"rehue": FORMAT}})


def _properties(name: str) -> Json:
    return {field: {"type": kind} for field, kind in {"key": "keyword", **_FIELDS[name]}.items()}


def _layout(name: str, shards: int) -> Json:
    return {
        "settings": {
            "number_of_shards": 1 if name == "documents" else shards,
            "number_of_replicas": 1,
            "refresh_interval": "30s",  # reads by id need none, and each search asks for its own
            # Both are OpenSearch's defaults, and acknowledged writes rest on them: no template may change them.
            "translog.durability": "request",
            "replication.type": "DOCUMENT",
        },
        "mappings": {
            "_meta": {"rehue": FORMAT},
            "dynamic": False,
            "properties": _properties(name),
        },
    }
