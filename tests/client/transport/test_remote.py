"""The HTTP client against scripted sockets. tests/server/api runs it against the real server."""

import json
import re
import socket
import socketserver
import threading
from contextlib import ExitStack, closing
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from rehue.transport import remote
from rehue.transport.remote import ATTEMPTS, RemoteService
from rehue_shared import errors
from rehue_shared.errors import RehueError, TooLargeError, UnavailableError, UnreachableError, UsageError
from rehue_shared.limits import MAX_REFERENCE_BYTES
from rehue_shared.wire.problem import PROBLEM_JSON, Problem

HANG_UP = None
SILENCE = b""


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
            self.wfile.write(answer)


@pytest.fixture
def scripted():
    """Make a service whose server plays the given replies. Returns it with the list of requests received."""
    with ExitStack() as stack:

        def start(*replies, path="", **options):
            server = stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Script))
            server.replies, server.requests = replies, []
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            service = RemoteService(f"http://127.0.0.1:{server.server_address[1]}{path}", **options)
            return stack.enter_context(closing(service)), server.requests

        yield start


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(remote, "sleep", taken.append)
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
    assert (len(requests), len(pauses)) == (ATTEMPTS, ATTEMPTS - 1)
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


def test_a_silent_server_times_out(scripted):
    service, _ = scripted(SILENCE, timeout=httpx.Timeout(5, read=0.05))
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
    monkeypatch.setattr(remote, "MAX_REFERENCE_BYTES", 100)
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
