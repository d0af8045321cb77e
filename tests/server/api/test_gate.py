import socket
import time
from contextlib import closing

import pytest

from rehue.transport.remote import RemoteService
from rehue_shared.errors import NotFoundError
from support.bodies import batch_body, enhance_body, match_body


def operations(served):
    paths = served.http.get("/openapi.json").json()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


def refused(served, status, headers):
    every = operations(served)
    return {path for method, path in every if served.http.request(method, path, headers=headers).status_code == status}


def test_the_first_token_closes_all_but_health_and_the_description(served):
    assert not refused(served, 401, {})
    secret = served.tokens.add("ann")
    closed = {path for _, path in operations(served)} - {"/healthz"}
    for wrong in ("", "Bearer", "Bearer rh_guess", f"Basic {secret}", f"Bearer {secret}x"):
        assert refused(served, 401, {"Authorization": wrong}) == closed
    assert not refused(served, 401, {"Authorization": f"bearer {secret}"})
    assert served.http.get("/no/such/route").headers["www-authenticate"] == "Bearer"


def test_only_an_admin_reaches_the_library(served):
    ordinary, admin = served.bearer("ann"), served.bearer("root", admin=True)
    for method, path in operations(served):
        forbidden = served.http.request(method, path, headers=ordinary).status_code == 403
        assert forbidden == path.startswith("/v1/references"), (method, path)
    assert not refused(served, 403, admin)
    assert served.http.post("/v1/match", content=match_body(), headers=ordinary).status_code == 200


def test_revoking_takes_effect_at_once_and_never_opens_the_server(served):
    headers = served.bearer("ann")
    assert served.http.get("/v1/codec", headers=headers).status_code == 200
    served.tokens.revoke("ann")
    assert served.http.get("/v1/codec", headers=headers).status_code == 401
    assert served.http.get("/v1/codec").status_code == 401


def test_a_store_without_tokens_does_not_open_a_server_on_the_network(serve):
    assert serve(host="0.0.0.0").http.get("/v1/codec").status_code == 401  # the fixture still binds loopback


def test_styles_belong_to_one_token(served):
    with (
        closing(RemoteService(served.url, served.tokens.add("ann"))) as ann,
        closing(RemoteService(served.url, served.tokens.add("root", admin=True))) as root,
    ):
        ann.upload_signatures("warm", "job", 0, batch_body())
        training = ann.start_training("warm", "job")
        while training.state in ("queued", "running"):
            time.sleep(0.2)
            training = ann.training("warm", "job")
        assert ann.enhance(enhance_body(style="warm"))
        assert root.list_styles() == root.list_trainings() == []
        assert [(each.style, each.state) for each in ann.list_trainings()] == [("warm", "done")]
        assert ann.list_styles()[0].revision
        assert ann.style_look("warm").photos == ann.list_styles()[0].photos
        with pytest.raises(NotFoundError):
            root.style_look("warm")
        with pytest.raises(NotFoundError):
            root.enhance(enhance_body(style="warm"))
        with pytest.raises(NotFoundError):
            root.training("warm", "job")
        with pytest.raises(NotFoundError):
            root.remove_style("warm")
        assert [style.name for style in ann.list_styles()] == ["warm"]

    served.tokens.revoke("ann")
    with closing(RemoteService(served.url, served.tokens.add("ann", keep_styles=True))) as renewed:
        renewed.remove_style("warm")
        assert renewed.list_styles() == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:8470"},
        {"Host": "[::1"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_a_foreign_page_cannot_use_an_open_server(shared, headers):
    assert refused(shared, 403, headers) == {path for _, path in operations(shared)}


def test_the_users_own_browser_can(shared):
    for headers in (
        {"Host": "localhost:1234"},
        {"Host": "[::1]:1234"},
        {"Origin": shared.url, "Sec-Fetch-Site": "same-origin"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        assert shared.http.get("/v1/references", headers=headers).status_code == 200


def test_with_a_token_any_host_will_do_but_no_other_origin(served):
    headers = {**served.bearer("ann"), "Host": "rehue.example"}
    assert served.http.get("/v1/codec", headers=headers).status_code == 200
    assert served.http.get("/v1/codec", headers={**headers, "Origin": "https://other.example"}).status_code == 403


@pytest.mark.parametrize(
    "header", ["Forwarded", "X-Forwarded-For", "X-Real-IP", "Via", "CF-Connecting-IP", "Tailscale-Funnel-Request"]
)
def test_an_open_server_refuses_what_came_through_a_proxy(shared, header):
    assert refused(shared, 403, {header: "192.0.2.1"}) == {path for _, path in operations(shared)} - {"/healthz"}


@pytest.mark.parametrize(("connection", "status"), [("Connection: close\r\n", b"403"), ("", b"200")])
def test_it_tells_plain_nginx_from_a_local_tool_that_speaks_http_1_0(shared, connection, status):
    with socket.create_connection(("127.0.0.1", shared.port), timeout=30) as raw:
        raw.sendall(f"GET /v1/references HTTP/1.0\r\nHost: 127.0.0.1\r\n{connection}\r\n".encode())
        assert raw.recv(100).split()[1] == status


def test_with_a_token_a_proxy_may_call(served):
    assert served.http.get("/v1/codec", headers={**served.bearer("ann"), "Via": "1.1 proxy"}).status_code == 200
