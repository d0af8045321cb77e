"""The document of a reference's name: its id, what a listing shows of it, and what it is searched and sorted by."""

import json

from rehue_server.store.listing import search_text, sort_key
from rehue_server.store.opensearch.cluster import Cluster, Json, Write
from rehue_shared.fields import Fields, fields_json

_TERM_BYTES = 32_766  # the most that Lucene indexes as one keyword


def name_write(document: Json, fields: Fields) -> Write:
    """Write a name's document, given its id and its `ReferenceInfo`'s other members, with these fields."""
    name = document["name"]
    folded = search_text(name, fields).encode()[:_TERM_BYTES].decode(errors="ignore")
    return Write(
        "names", name, {**document, "fields": fields_json(fields), "folded": folded, "sort_key": sort_key(name)}
    )


def fields_of(document: Json) -> dict[str, str]:
    """Read the fields in a name's document."""
    return dict(json.loads(document.get("fields", "{}")))


def upgrade_names(cluster: Cluster) -> None:
    """Rewrite the documents of format 1. One that changes meanwhile has been rewritten by another server."""
    for page in cluster.scan("names", {"bool": {"must_not": {"exists": {"field": "sort_key"}}}}):
        found = cluster.get("names", list(page)).values()
        cluster.swap((name_write(held.fields, fields_of(held.fields)), held.version) for held in found)
