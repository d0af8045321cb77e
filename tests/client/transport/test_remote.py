"""The HTTP client against scripted sockets. tests/server/api runs it against the real server."""

import json
import re
import socket
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from rehue.transport import session
from rehue.transport.remote import RemoteService
from rehue_shared import errors
from rehue_shared.errors import RehueError, TooLargeError, UnavailableError, UnreachableError, UsageError
from rehue_shared.limits import MAX_BATCH_BYTES, MAX_REFERENCE_BYTES
from rehue_shared.wire.problem import PROBLEM_JSON, Problem
from support.waiting import until

HANG_UP = None
SILENCE = b""
TRICKLE = object()


def reply(status=200, body=b"", media_type="application/octet-stream", headers=""):
    head = f"HTTP/1.1 {status} Any Reason\r\nContent-Type: {media_type}\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
    return head.encode() + body


def problem(kind, headers=""):
    body = Problem.of(kind.status, kind.slug, "Because.").model_dump_json().encode()
    return reply(kind.status, body, PROBLEM_JSON, headers)


class Script(socketserver.StreamRequestHandler):
    """Keeps each request's bytes, and plays the next reply. The last one repeats."""

    def handle(self):
        while request := self.rfile.readline():
            while not request.endswith(b"\r\n\r\n"):
                request += self.rfile.readline()
            length = re.search(rb"Content-Length: (\d+)", request)
            self.server.requests.append(request + self.rfile.read(int(length[1]) if length else 0))
            answer = self.server.replies[min(len(self.server.requests), len(self.server.replies)) - 1]
            if answer is HANG_UP:
                return
            with suppress(OSError):
                while answer is TRICKLE and not self.server.ended.wait(0.01):
                    self.wfile.write(b"H")
            self.wfile.write(b"" if answer is TRICKLE else answer)


@pytest.fixture
def scripted():
    """Make a service whose server plays the given replies. Returns it with the list of requests received."""
    with ExitStack() as stack:

        def start(*replies, path="", **options):
            server = stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Script))
            server.replies, server.requests, server.ended = replies, [], threading.Event()
            server.daemon_threads = True
            stack.callback(server.ended.set)
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            service = RemoteService(f"http://127.0.0.1:{server.server_address[1]}{path}", **options)
            return stack.enter_context(closing(service)), server.requests

        yield start


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """Pauses between attempts take no time, and move the session's clock on."""
    taken = []
    event = type("Event", (threading.Event,), {"wait": lambda _, seconds: taken.append(seconds)})
    monkeypatch.setattr(session, "threading", SimpleNamespace(Event=event, Thread=threading.Thread))
    monkeypatch.setattr(session, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + sum(taken)))
    return taken


def test_counts_are_those_at_the_socket_retries_included(scripted):
    replies = [problem(errors.BusyError, "Retry-After: 1\r\n"), HANG_UP, reply(body=b"answer")]
    service, requests = scripted(*replies, token="rh_secret")
    exchanges = []
    assert service.observed_by(exchanges.append).match(b"question") == b"answer"
    assert [each.headers_up + each.body_up for each in exchanges] == [len(request) for request in requests]
    assert [each.headers_down + each.body_down for each in exchanges] == [len(answer or b"") for answer in replies]
    assert (exchanges[-1].body_up, exchanges[-1].body_down) == (8, 6)
    service.match(b"unobserved")
    assert len(exchanges) == 3


def test_a_request_has_no_header_to_spare(scripted):
    service, requests = scripted(reply(), token=" rh_secret\n")
    service.match(b"question")
    host = service.url.removeprefix("http://")
    assert requests[0].decode().split("\r\n") == [
        "POST /v1/match HTTP/1.1",
        f"Host: {host}",
        "Authorization: Bearer rh_secret",
        "Content-Length: 8",
        "",
        "question",
    ]


@pytest.mark.parametrize("name", ["../../healthz", "a?b=c&name=d#e", "100%2F+ x", "表紙/ねこ.jpg", "a\r\nHost: b"])
def test_a_name_stays_text(scripted, name):
    service, requests = scripted(reply(), path="/behind/proxy/")
    service.reference_image(name)
    target = urlsplit(requests[0].split()[1].decode())
    assert (target.path, parse_qs(target.query)) == ("/behind/proxy/v1/references/image", {"name": [name]})


@pytest.mark.parametrize("name", ["caf\udce9.jpg", "x" * 100_000], ids=["not text", "endless"])
def test_a_name_that_no_url_can_hold_is_refused(scripted, name):
    service, requests = scripted(reply())
    with pytest.raises(UsageError):
        service.remove_reference(name)
    assert not requests


def test_an_oversized_image_is_not_uploaded(scripted):
    service, requests = scripted(reply())
    with pytest.raises(TooLargeError):
        service.add_reference("big.tif", bytes(MAX_REFERENCE_BYTES + 1))
    assert not requests


@pytest.mark.parametrize(
    "kind", [kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, RehueError)]
)
def test_an_error_keeps_its_class_and_its_words(scripted, kind):
    service, _ = scripted(problem(kind))
    with pytest.raises(RehueError, match=r"^Because\.$") as caught:
        service.codec()
    assert type(caught.value) is kind


def test_an_error_of_a_newer_server_keeps_its_words(scripted):
    body = json.dumps({"type": "urn:rehue:new", "title": "", "status": 400, "detail": "Because.", "more": 1})
    with pytest.raises(RehueError, match="Because"):
        scripted(reply(400, body.encode(), PROBLEM_JSON))[0].codec()


def test_retry_after_is_honored_and_attempts_are_bounded(scripted, pauses):
    service, requests = scripted(problem(UnavailableError, "Retry-After: 2\r\n"))
    with pytest.raises(UnavailableError, match="Because"):
        service.match(b"")
    assert len(requests) == len(pauses) + 1
    assert session.OUTAGE_SECONDS / 2 < sum(pauses) < session.OUTAGE_SECONDS + 1
    assert all(2 <= pause <= 2.5 for pause in pauses)


@pytest.mark.parametrize("answer", [problem(UnavailableError, "Retry-After: 3600\r\n"), problem(errors.MessageError)])
def test_what_will_not_pass_soon_is_not_retried(scripted, answer):
    service, requests = scripted(answer)
    with pytest.raises(RehueError, match="Because"):
        service.match(b"")
    assert len(requests) == 1


def test_a_removal_is_sent_again_only_if_it_was_refused(scripted):
    service, requests = scripted(problem(errors.BusyError), HANG_UP, reply(204))
    with pytest.raises(UnreachableError):
        service.remove_reference("a.jpg")
    assert len(requests) == 2


@pytest.mark.parametrize("away", [HANG_UP, reply(502, b"<html>", "text/html")], ids=["itself", "behind a proxy"])
def test_a_server_that_is_away_for_some_seconds_fails_nothing(scripted, pauses, away):
    service, _ = scripted(reply(), *[away] * 12, reply(body=b"back"))
    assert (service.codec(), service.codec()) == (b"", b"back")
    assert sum(pauses) > 8


def test_a_dead_server_is_waited_for_once_and_asked_again_each_time(scripted, pauses):
    service, requests = scripted(reply(), HANG_UP)
    service.codec()
    for _ in range(30):
        asked = len(requests)
        with pytest.raises(UnreachableError):
            service.codec()
        assert len(requests) > asked
    assert sum(pauses) < session.OUTAGE_SECONDS + 1


def test_closing_ends_the_waits_of_other_threads(scripted):
    service, requests = scripted(SILENCE)
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(service.codec) for _ in range(2)]
        until(lambda: len(requests) == 2)
        service.close()
    assert all("was closed" in str(job.exception()) for job in waiting)


def test_a_large_catalog_goes_in_bodies_that_the_server_takes(scripted):
    service, requests = scripted(reply(200, b'{"updated":2,"unchanged":1,"missing":["a"]}', "application/json"))
    rows = {f"{number}.jpg": {"title": "é" * 4000} for number in range(300)}
    outcome = service.set_fields(rows)
    bodies = [request.partition(b"\r\n\r\n")[2] for request in requests]
    assert max(map(len, bodies)) <= MAX_BATCH_BYTES < sum(map(len, bodies))
    assert {name: row for body in bodies for name, row in json.loads(body)["fields"].items()} == rows
    assert (outcome.updated, outcome.missing) == (2 * len(bodies), ["a"] * len(bodies))
    with pytest.raises(UsageError):
        service.set_fields({**rows, "last.jpg": {"": "no header"}})
    assert len(requests) == len(bodies)


@pytest.mark.parametrize("answer", [SILENCE, TRICKLE], ids=["silent", "trickling"])
def test_a_request_has_a_total_deadline(scripted, monkeypatch, answer):
    service, _ = scripted(answer)
    monkeypatch.setattr(session, "ANSWER_SECONDS", 0.1)
    exchanges = []
    with pytest.raises(UnreachableError, match="timed out"):
        service.observed_by(exchanges.append).match(b"")
    assert len(exchanges) == 1


def test_an_unreachable_server_is_named_and_costs_no_bytes():
    exchanges = []
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}"
        with closing(RemoteService(url)) as service, pytest.raises(UnreachableError, match=f"{url}.*rehue-server run"):
            service.observed_by(exchanges.append).codec()
    assert not exchanges


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (reply(200, b"<html>", "text/html"), "not look like a rehue server"),
        (reply(200, b'{"hello": 1}', "application/json"), "not look like a rehue server"),
        (reply(404, b'{"type": "about:blank"}', PROBLEM_JSON), "not look like a rehue server"),
        (reply(308, headers="Location: /elsewhere\r\n"), "redirect to '/elsewhere'"),
        (reply(302, headers="Location: http://[\r\n"), "Check the address"),
        (reply(502, b"<html>", "text/html"), "overloaded or down"),
        (b"SSH-2.0-OpenSSH\r\n\r\n", "Check the address"),
    ],
)
def test_a_foreign_server_gets_a_clear_error(scripted, answer, words):
    with pytest.raises(UnavailableError, match=words):
        scripted(answer)[0].list_styles()


def test_an_endless_reply_is_cut_off(scripted, monkeypatch):
    monkeypatch.setattr(session, "MAX_REFERENCE_BYTES", 100)
    with pytest.raises(UnreachableError, match="more bytes"):
        scripted(reply(body=bytes(101)))[0].codec()


def test_loopback_goes_through_no_proxy(scripted, monkeypatch):
    proxy, proxied = scripted(reply(body=b"proxy"))
    for variable in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(variable, proxy.url)
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    assert scripted(reply(body=b"direct"))[0].codec() == b"direct"
    assert not proxied


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost:8470",
        "ftp://localhost",
        "http://",
        "http://localhost:port",
        "http://localhost:99999",
        "http://[::1",
        "http://local host",
        "http://local..host",
        "http://localhost/?a=b",
        "http://me:password@localhost",
    ],
)
def test_a_malformed_address_is_refused_without_being_repeated(url):
    with pytest.raises(UsageError, match="address") as caught:
        RemoteService(url)
    assert "password" not in str(caught.value)


@pytest.mark.parametrize("token", ["two words", "a\r\nHost: b", "tökén"])
def test_a_malformed_token_is_refused_without_being_repeated(token):
    with pytest.raises(UsageError, match="token") as caught:
        RemoteService("http://localhost", token)
    assert token not in str(caught.value)
