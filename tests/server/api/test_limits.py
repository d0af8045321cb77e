import json
import select
import socket
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from http.client import HTTPResponse

import pytest

from rehue.transport.remote import RemoteService
from rehue_server.api import protocol, spooling
from rehue_server.service import LocalService
from rehue_shared import web
from rehue_shared.errors import ImageError
from rehue_shared.limits import MAX_BATCH_BYTES, MAX_QUERY_BYTES, MAX_REFERENCE_BYTES
from support.bodies import match_body
from support.stores import tile
from support.waiting import until

MATCH = b"POST /v1/match HTTP/1.1\r\nHost: localhost\r\n"


@contextmanager
def sent(served, data):
    with socket.create_connection(("127.0.0.1", served.port), timeout=30) as connection:
        connection.sendall(data)
        yield connection


def answer(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())["type"].removeprefix("urn:rehue:")


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("POST /v1/match", MAX_QUERY_BYTES),
        ("POST /v1/enhance", MAX_QUERY_BYTES),
        ("PUT /v1/references?name=a.jpg", MAX_REFERENCE_BYTES),
        ("PUT /v1/references/fields", MAX_BATCH_BYTES),
        ("POST /v1/fields", MAX_BATCH_BYTES),
        ("PUT /v1/styles/batches?name=a&job=b&batch=0", MAX_BATCH_BYTES),
    ],
)
def test_a_declared_excess_is_refused_before_any_body_is_sent(shared, line, limit):
    with sent(shared, f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {limit + 1}\r\n\r\n".encode()) as raw:
        assert answer(raw) == (413, "too-large")


def test_a_body_at_the_limit_is_read(shared):
    assert shared.http.post("/v1/match", content=bytes(MAX_QUERY_BYTES)).status_code == 400


def test_a_chunked_body_is_refused_before_it_ends(shared):
    chunks = (b"400\r\n" + bytes(1024) + b"\r\n") * (MAX_QUERY_BYTES // 1024 + 1)
    with sent(shared, MATCH + b"Transfer-Encoding: chunked\r\n\r\n" + chunks) as raw:
        assert answer(raw) == (413, "too-large")


def test_a_stalled_body_is_given_up(shared, monkeypatch):
    monkeypatch.setattr(web, "BODY_SECONDS", 0.05)
    with sent(shared, MATCH + b"Content-Length: 100\r\n\r\nsome") as raw:
        assert answer(raw) == (408, "too-slow")


def test_a_trickle_does_not_keep_a_body_alive(shared, monkeypatch):
    monkeypatch.setattr(web, "BODY_SECONDS", 0.2)
    with sent(shared, MATCH + b"Content-Length: 1000\r\n\r\n") as raw:
        for _ in range(1000):
            if select.select([raw], [], [], 0.02)[0]:
                break
            raw.sendall(b"x")
        assert answer(raw) == (408, "too-slow")


@pytest.mark.parametrize("start", [b"", MATCH], ids=["silent", "half a head"])
def test_a_stalled_head_loses_its_connection(served, monkeypatch, start):
    monkeypatch.setattr(protocol, "HEAD_SECONDS", 0.05)
    with suppress(ConnectionResetError), sent(served, start) as raw:  # a reset: it was closed before it was read
        assert raw.recv(1) == b""


@pytest.mark.parametrize("start", [MATCH, MATCH + b"Transfer-Encoding: chunked\r\n\r\n0\r\n"], ids=["head", "trailer"])
def test_endless_headers_are_refused(shared, start):
    with sent(shared, (start + b"Long: ").ljust(protocol.MAX_HEAD_BYTES + 1, b"x")) as raw:
        assert answer(raw) == (431, "too-large")


def test_one_connection_too_many_is_refused(served, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_CONNECTIONS", 1)
    assert served.http.get("/healthz").is_success
    with sent(served, b"") as raw:
        assert answer(raw) == (503, "unavailable")


def test_an_offer_of_http2_is_declined_and_its_body_still_read(shared):
    headers = {"Connection": "Upgrade", "Upgrade": "h2c"}
    for _ in range(2):
        assert shared.http.post("/v1/match", content=match_body(), headers=headers).status_code == 200


@pytest.mark.parametrize("data", [b"\x16\x03\x01 hello\r\n\r\n", b"CONNECT / HTTP/1.1\r\n\r\n"], ids=["TLS", "tunnel"])
def test_what_is_no_plain_request_gets_problem_details(shared, data):
    with sent(shared, data) as raw:
        assert answer(raw) == (400, "bad-message")


@pytest.fixture
def jam(monkeypatch):
    """Make a method of the service block until the test ends or sets the event."""
    release = threading.Event()

    def block(*_, **__):
        release.wait(60)
        raise ImageError("Released.")

    def start(method):
        monkeypatch.setattr(LocalService, method, block)
        return release

    yield start
    release.set()


def overfill(pool, request, places):
    """Send one request more than there are places. Return the first answer, which is to that one, and all futures."""
    futures = [pool.submit(request) for _ in range(places + 1)]
    return next(as_completed(futures, 60)).result(), futures


def test_a_full_queue_refuses_at_once_and_recovers(serve, jam):
    served, release = serve(queue_depth=4), jam("enhance")
    ann, bob, eve = (served.bearer(name) for name in ("ann", "bob", "eve"))
    with ThreadPoolExecutor(6) as pool:
        for headers in (ann, bob):
            refusal, _ = overfill(pool, partial(served.http.post, "/v1/enhance", headers=headers), 2)
            assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "1")
        refusal = served.http.post("/v1/enhance", headers=eve)
        assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
        assert served.http.get("/healthz").status_code == served.http.get("/metrics", headers=eve).status_code == 200
        release.set()
    assert served.http.post("/v1/match", content=match_body(), headers=ann).status_code == 200


def test_a_full_queue_of_uploads_does_not_stall_queries(serve, jam):
    served, release = serve(queue_depth=16), jam("add_reference")
    with ThreadPoolExecutor(9) as pool:
        refusal, uploads = overfill(pool, partial(served.http.put, "/v1/references?name=a.jpg"), 8)
        assert served.http.post("/v1/match", content=match_body()).status_code == 200
        assert (refusal.status_code, sum(upload.done() for upload in uploads)) == (429, 1)
        release.set()


def test_a_caller_that_hangs_up_frees_its_place(serve):
    served = serve(queue_depth=2)
    with sent(served, MATCH + b"Expect: 100-continue\r\nContent-Length: 100\r\n\r\n") as raw:
        assert raw.recv(100).startswith(b"HTTP/1.1 100")
        assert served.http.post("/v1/match").status_code == 429
    with closing(RemoteService(served.url)) as remote:
        assert remote.match(match_body())


LARGE = 16 * 2**20  # more than the sockets' buffers take
DOWNLOAD = b"GET /v1/references/image?name=a HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture
def held_bytes():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()


@pytest.fixture
def large_images(monkeypatch):
    monkeypatch.setattr(LocalService, "reference_image", lambda *_: bytes(LARGE))


def test_slow_uploads_hold_up_no_other_and_no_memory(served, held_bytes):
    head = b"PUT /v1/references?name=slow HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (LARGE + 1)
    with ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(sent(served, head)).sendall(bytes(LARGE))
        assert held_bytes() < 2 * LARGE
        assert served.http.put("/v1/references?name=quick", content=tile(0).ljust(2**20, b"\0")).json()["size"] == 2**20


def test_unread_downloads_hold_up_no_other_and_no_memory(served, large_images, held_bytes):
    with ExitStack() as stack:
        for _ in range(8):
            assert stack.enter_context(sent(served, DOWNLOAD)).recv(12) == b"HTTP/1.1 200"
        assert held_bytes() < 2 * LARGE
        assert served.http.get("/v1/references/image?name=a").content == bytes(LARGE)


def test_an_unread_download_loses_its_connection_and_its_place(serve, large_images, monkeypatch):
    monkeypatch.setattr(protocol, "UNREAD_SECONDS", 0.05)
    served = serve(queue_depth=2)
    with sent(served, DOWNLOAD) as raw:
        assert raw.recv(12) == b"HTTP/1.1 200"
        until(lambda: served.http.get("/v1/references").is_success)


def test_without_room_for_temporary_files_a_few_downloads_go_on(served, large_images, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    monkeypatch.setattr(spooling, "_without_disk", threading.Semaphore(1))
    assert served.http.put("/v1/references?name=a", content=bytes(2**20)).status_code == 507
    with sent(served, DOWNLOAD) as raw:
        assert raw.recv(12) == b"HTTP/1.1 200"
        assert served.http.get("/v1/references/image?name=a").status_code == 503
    until(lambda: served.http.get("/v1/references/image?name=a").content == bytes(LARGE))
