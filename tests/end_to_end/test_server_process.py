"""`rehue-server run` as an operator sees it: workers, signals, logs and TLS."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import closing
from http.client import HTTPResponse

import httpx
import psutil
import pytest

from rehue.transport.remote import RemoteService
from rehue_server.api.probe import is_healthy
from rehue_server.store import open_store
from rehue_server.tokens import Tokens
from rehue_shared.errors import UnreachableError
from rehue_shared.wire.match import is_match
from support.bodies import match_body, stocked_folder
from support.pictures import picture, saved
from support.servers import server_process
from support.waiting import until


def test_workers_share_changes_tokens_and_metrics_and_die_with_their_supervisor(tmp_path):
    with (
        open_store(stocked_folder(tmp_path)) as store,
        server_process(tmp_path, "--workers", 2, env={"TMPDIR": str(tmp_path)}) as server,
    ):
        tokens = Tokens(store.documents)
        headers = {"Authorization": f"Bearer {tokens.add('root', admin=True)}"}
        until(lambda: server.log.read_text().count("startup complete") == 2)
        lines = map(json.loads, server.log.read_text().splitlines())
        workers = [psutil.Process(line["pid"]) for line in lines if "startup complete" in line["event"]]

        def ask(worker, method, target, body=b""):
            """Reach one worker, by pausing the other."""
            other = workers[1 - worker]
            other.suspend()
            try:
                options = {"content": body, "headers": headers, "timeout": 60, "trust_env": False, "verify": False}
                return httpx.request(method, server.url + target, **options)
            finally:
                other.resume()

        assert not is_match(ask(1, "POST", "/v1/match", match_body("cat")).content)
        assert ask(0, "PUT", "/v1/references?name=cat.jpg", saved(picture("cat"))).is_success
        assert is_match(ask(1, "POST", "/v1/match", match_body("cat")).content)
        assert is_match(ask(0, "POST", "/v1/match", match_body("cat")).content)
        for worker in (0, 1):
            assert re.search(r'rehue_matches_total\{found="true"\} 2\.0', ask(worker, "GET", "/metrics").text)
        tokens.revoke("root")
        assert [ask(worker, "GET", "/v1/codec").status_code for worker in (0, 1)] == [401, 401]

        server.process.kill()
        until(lambda: server.log.read_text().count("Finished server process") == 2)


def test_a_request_under_way_outlives_sigterm(tmp_path):
    body = match_body()
    with server_process(stocked_folder(tmp_path)) as server:
        port = httpx.URL(server.url).port
        with socket.create_connection(("127.0.0.1", port), timeout=60) as raw:
            head = f"POST /v1/match HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
            raw.sendall(f"{head}\r\n\r\n".encode())
            assert raw.recv(100).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            until(lambda: "Waiting for connections" in server.log.read_text())
            raw.sendall(body)
            with HTTPResponse(raw) as response:
                response.begin()
                assert is_match(response.read())
        assert server.process.wait(60) == 0
        assert server.process.stdout.read() == ""
        [request] = (line for line in map(json.loads, server.log.read_text().splitlines()) if "route" in line)
        assert (request["route"], request["status"], request["bytes_up"]) == ("match", 200, len(body))


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_is_served_and_verified(tmp_path, monkeypatch):
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    options = "-x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", "req", *options.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    with server_process(tmp_path / "data", env={"REHUE_TLS_CERT": cert, "REHUE_TLS_KEY": key}) as server:
        assert is_healthy(httpx.URL(server.url).port, secure=True)
        assert not is_healthy(httpx.URL(server.url).port, secure=False)
        with closing(RemoteService(server.url)) as wary, pytest.raises(UnreachableError, match="certificate"):
            wary.list_references()
        monkeypatch.setenv("SSL_CERT_FILE", cert)
        with closing(RemoteService(server.url)) as trusting:
            assert trusting.list_references().total == 0
