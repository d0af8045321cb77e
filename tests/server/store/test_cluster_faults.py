"""A cluster that is down, refuses part of a write or lacks a shard is unavailable. It never says "no match"."""

import base64
import itertools
import json
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from rehue_server.store import OpenSearchOptions, open_store
from rehue_server.store.entries import NO_ENTRY
from rehue_server.upkeep.check import check
from rehue_shared.errors import StorageError, UnavailableError, UsageError
from rehue_shared.limits import MAX_REFERENCE_BYTES
from support.stores import WORDS, expected, fill, indexed, made_up, names

opensearchpy = pytest.importorskip("opensearchpy")
REJECTED = "rejected_execution_exception"


def block_writes(engine, cluster, index, blocked):
    engine.put(f"/{cluster.options.prefix}-{index}/_settings", json={"blocks.write": blocked}).raise_for_status()


def count(engine, cluster, index):
    engine.post(f"/{cluster.options.prefix}-{index}/_refresh")
    return engine.get(f"/{cluster.options.prefix}-{index}/_count").json()["count"]


@pytest.mark.cluster
@pytest.mark.parametrize("index", ["entries", "names"])
def test_a_write_that_fails_in_part_is_not_acknowledged_and_not_half_there(cluster, engine, monkeypatch, index):
    store = cluster.open()
    references = fill(store, 2)
    block_writes(engine, cluster, index, True)
    with pytest.raises(UnavailableError, match="cluster_block_exception"):
        store.put([made_up(store, "refused")])
    block_writes(engine, cluster, index, False)
    ids = np.unique(store.index().postings(np.arange(WORDS)).references)
    assert [candidate.name for candidate in store.index().candidates(ids)] == names(store) == ["n0000", "n0001"]

    check(store)
    assert count(engine, cluster, "images") == 3  # it might be an add in progress
    monkeypatch.setattr("rehue_server.store.opensearch.references.ABANDONED_SECONDS", -1)
    assert check(store).problems == []
    assert count(engine, cluster, "images") == count(engine, cluster, "entries") == 2
    assert indexed(store) == expected(references)


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("index", "read"),
    [
        ("segments", lambda store: store.index().postings(np.arange(WORDS))),
        ("entries", lambda store: store.index().candidates(range(70))),
        ("names", lambda store: store.index().candidates(range(70))),
        ("names", names),
    ],
)
def test_missing_shards_are_an_error(cluster, engine, index, read):
    store = cluster.open()
    fill(store, 70)
    store.index()
    url = f"/{cluster.options.prefix}-{index}"
    [mappings] = engine.get(f"{url}/_mapping").json().values()
    engine.delete(url).raise_for_status()
    # More shards than may be placed: some answer, and some do not.
    settings = {"number_of_shards": 16, "number_of_replicas": 0, "routing.allocation.total_shards_per_node": 1}
    engine.put(url, params={"timeout": "1s"}, json={"settings": settings, **mappings}).raise_for_status()
    with pytest.raises(UnavailableError):
        read(store)


def intercept(monkeypatch, store, method, handle):
    """Pass the store's requests of one kind through `handle(send, **arguments)`."""
    client = store.references._cluster.client
    monkeypatch.setattr(client, method, partial(handle, getattr(client, method)))


@pytest.mark.cluster
def test_writes_that_opensearch_tries_again_on_a_new_primary_count_once(cluster, monkeypatch):
    def twice(send, body):
        send(body=body)
        return send(body=body)

    store = cluster.open()
    references = fill(store, 3)
    intercept(monkeypatch, store, "bulk", twice)
    references[1:] = [made_up(store, "n0001", "another"), made_up(store, "new")]
    assert store.put(references[1:], replace=True) == ["replaced", "added"]
    assert store.references.put_fields({"new": {"sku": "1"}}) == {"new": True}
    assert (store.remove("n0002"), store.documents.update("count", "a", lambda old: (old or b"") + b".")) == (
        True,
        b".",
    )
    monkeypatch.undo()
    monkeypatch.setattr("rehue_server.store.opensearch.references.ABANDONED_SECONDS", -1)
    assert (check(store).problems, indexed(store)) == ([], expected(references))


@pytest.mark.cluster
def test_what_a_busy_node_rejects_is_sent_again(cluster, monkeypatch):
    turns, rejection = {"bulk": itertools.cycle(range(3)), "mget": itertools.cycle(range(3))}, {"type": REJECTED}

    def bulk(send, body):
        if (turn := next(turns["bulk"])) == 0:
            raise opensearchpy.TransportError(429, REJECTED)
        others = body.splitlines(keepends=True)[:-2]
        if turn == 1:  # all but the last action get through
            items = send(body=b"".join(others))["items"] if others else []
            return {"items": [*items, {"index": {"status": 429, "error": rejection}}]}
        return send(body=body)

    def mget(send, **arguments):
        reply = send(**arguments)
        if next(turns["mget"]) == 0:
            reply["docs"][-1] = {"error": {"type": "remote_transport_exception", "root_cause": [rejection]}}
        return reply

    store = cluster.open()
    references = [made_up(store, name) for name in "abc"]
    monkeypatch.setattr("rehue_server.store.opensearch.cluster._FIRST_PAUSE", 0.001)
    intercept(monkeypatch, store, "bulk", bulk)
    intercept(monkeypatch, store, "mget", mget)
    assert store.put(references) == ["added"] * 3
    assert indexed(store) == expected(references)


@pytest.mark.cluster
def test_a_cluster_that_stays_overloaded_is_unavailable(cluster, monkeypatch):
    def reject(*_, **__):
        raise opensearchpy.TransportError(429, REJECTED)

    intercept(monkeypatch, store := cluster.open(), "mget", reject)
    monkeypatch.setattr("rehue_server.store.opensearch.cluster._OVERLOAD_SECONDS", 0.1)
    with pytest.raises(UnavailableError, match="overloaded"):
        store.index()


@pytest.mark.cluster
def test_sweeping_and_entering_entries_read_no_image(cluster, monkeypatch):
    read = []

    def note(send, **arguments):
        body = arguments["body"]
        if arguments["index"].endswith("images") and body.get("size") != 0 and body.get("stored_fields") != "_none_":
            read.append(body)
        return send(**arguments)

    store = cluster.open()
    fill(store, 3)
    monkeypatch.setattr("rehue_server.store.opensearch.references.ABANDONED_SECONDS", -1)
    for method in ("search", "mget"):
        intercept(monkeypatch, store, method, note)
    store.references.put_entries("staged", {store.references.find("n0001").id: NO_ENTRY})
    assert "staged" in store.references.builds()
    store.sweep()
    assert (read, len(store.references.builds())) == ([], 1)


@pytest.mark.cluster
def test_lost_segments_are_made_again_but_lost_files_are_reported(cluster, engine):
    references = fill(cluster.open(), 75)
    cluster.close()
    engine.delete(f"/{cluster.options.prefix}-segments").raise_for_status()
    assert indexed(cluster.open()) == expected(references)
    engine.delete(f"/{cluster.options.prefix}-images").raise_for_status()
    with pytest.raises(StorageError, match="images is gone"):
        cluster.open()


@pytest.mark.cluster
def test_merged_segments_are_deleted_a_page_at_a_time(cluster, engine, monkeypatch):
    monkeypatch.setattr("rehue_server.store.opensearch.cluster._SCAN_PAGE", 5)
    fill(cluster.open(), 4 * 70)
    assert count(engine, cluster, "segments") == 22 + 1  # 5,600 rows in blocks of 256, and the directory


@pytest.mark.cluster
def test_the_largest_file_fits(cluster):
    store, image = cluster.open(), np.random.default_rng(0).bytes(MAX_REFERENCE_BYTES)
    store.put([replace(made_up(store, "large"), image=image)])
    assert list(store.references.images([store.references.find("large").id]).values()) == [image]


@pytest.mark.cluster
@pytest.mark.parametrize(("meta", "message"), [({"rehue": 3}, "newer rehue"), ({"other": 1}, "not rehue's")])
def test_newer_and_foreign_indices_are_refused(cluster, engine, meta, message):
    engine.put(f"/{cluster.options.prefix}-names", json={"mappings": {"_meta": meta}}).raise_for_status()
    with pytest.raises(StorageError, match=message):
        cluster.open()


@pytest.fixture
def dead_url():
    with socket.socket() as bound:  # nothing listens on it, and nothing else can
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


@pytest.mark.cluster
def test_a_dead_node_is_passed_over(cluster, dead_url):
    cluster.options = replace(cluster.options, url=f"{dead_url},{cluster.options.url}")
    store = cluster.open()
    references = fill(store, 3)
    assert indexed(store) == expected(references)


def test_a_cluster_that_is_down_is_named_without_its_password(dead_url, tmp_path):
    with pytest.raises(UnavailableError, match="no node answers") as raised:
        open_store(tmp_path, OpenSearchOptions(dead_url.replace("//", "//ann:secret@")))
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(("url", "prefix"), [("localhost:9200", "a"), ("http://[", "a"), ("http://127.0.0.1:1", "*")])
def test_settings_that_make_no_sense_are_refused(tmp_path, url, prefix):
    with pytest.raises(UsageError, match="REHUE_OPENSEARCH"):
        open_store(tmp_path, OpenSearchOptions(url, prefix=prefix))


class Guarded(BaseHTTPRequestHandler):
    """Stands in for a secured cluster, which holds an index from a newer release."""

    def do_GET(self):
        allowed = self.headers["Authorization"] == f"Basic {base64.b64encode(b'ann:secret').decode()}"
        self.send_response(200 if allowed else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"rehue-names": {"mappings": {"_meta": {"rehue": 3}}}}).encode())


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_certificates_are_verified_and_credentials_sent(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = HTTPServer(("127.0.0.1", 0), Guarded)
    with server, closing(context.wrap_socket(server.socket, server_side=True)) as server.socket:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        options = OpenSearchOptions(f"https://127.0.0.1:{server.server_port}", "ann", "secret", str(certificate))
        try:
            with pytest.raises(UnavailableError, match="not trusted"):
                open_store(tmp_path, replace(options, ca_file=None))
            with pytest.raises(UnavailableError, match="refuses REHUE_OPENSEARCH_USER"):
                open_store(tmp_path, replace(options, password="wrong"))
            with pytest.raises(StorageError, match="newer rehue"):
                open_store(tmp_path, options)
        finally:
            server.shutdown()
