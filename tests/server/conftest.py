"""Fixtures that give a test a library in each store. Those in OpenSearch carry the `cluster` marker.

REHUE_TEST_OPENSEARCH_URL names a cluster to use. Without it, NODES (1 or 3) are started on loopback.
"""

import os
import secrets

import httpx
import pytest

from benchmarks.nodes import running_nodes
from rehue_server.store import OpenSearchOptions
from support.stores import Place

# With half this heap, the largest reference can trip the circuit breaker, which then refuses every request.
_QUICK_START = "-Xms1g -Xmx1g -XX:TieredStopAtLevel=1"


@pytest.fixture(scope="session")
def nodes():
    """The nodes that this run started: none if it was given a cluster."""
    if os.environ.get("REHUE_TEST_OPENSEARCH_URL"):
        yield []
    else:
        with running_nodes(int(os.environ.get("NODES") or 3), _QUICK_START) as started:
            yield started


@pytest.fixture(scope="session")
def cluster_url(nodes):
    return ",".join(node.url for node in nodes) or os.environ["REHUE_TEST_OPENSEARCH_URL"]


@pytest.fixture(scope="session")
def engine(cluster_url):
    """Plain HTTP to OpenSearch, to do behind the store's back what a fault would."""
    with httpx.Client(base_url=cluster_url.split(",")[-1], timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def cluster(cluster_url, engine, tmp_path):
    """A new library in OpenSearch."""
    place = Place(tmp_path / "unused", OpenSearchOptions(cluster_url, prefix=f"rehue-test-{secrets.token_hex(4)}"))
    yield place
    place.close()
    engine.delete(f"/{place.options.prefix}-*").raise_for_status()
    assert not place.folder.exists(), "a server on a cluster keeps nothing on its own disk"


@pytest.fixture
def folder(tmp_path):
    """A new library in SQLite."""
    place = Place(tmp_path / "data")
    yield place
    place.close()


@pytest.fixture(params=["folder", pytest.param("cluster", marks=pytest.mark.cluster)])
def place(request):
    """A new library in each store in turn."""
    return request.getfixturevalue(request.param)
