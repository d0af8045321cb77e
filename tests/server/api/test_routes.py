import json
import logging
import socket
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from rehue.transport.meter import HttpMeter
from rehue.transport.remote import RemoteService
from rehue.transport.traffic import Traffic
from rehue_server.api.logs import JsonFormatter
from rehue_server.service import LocalService
from rehue_server.store import open_store
from rehue_server.tokens import Tokens
from rehue_shared import errors
from rehue_shared.wire import enhance, match
from rehue_shared.wire.problem import PROBLEM_JSON
from support.bodies import enhance_body, match_body
from support.pictures import picture, saved


@pytest.fixture
def remote(served):
    with closing(RemoteService(served.url)) as service:
        yield service


def test_the_wire_changes_no_answer(shared):
    with closing(RemoteService(shared.url)) as remote, closing(LocalService(open_store(shared.data))) as local:
        assert match.is_match(remote.match(match_body()))
        assert remote.match(match_body()) == local.match(match_body())
        assert remote.enhance(enhance_body()) == local.enhance(enhance_body())
        assert remote.codec() == local.codec()
        assert remote.list_references() == local.list_references()
        assert remote.reference_thumbnail("coffee.jpg") == local.reference_thumbnail("coffee.jpg")


@pytest.mark.parametrize(("route", "body", "wire"), [("match", match_body, match), ("enhance", enhance_body, enhance)])
def test_hot_routes_answer_json_on_request(shared, route, body, wire):
    binary = shared.http.post(f"/v1/{route}", content=body())
    as_json = shared.http.post(f"/v1/{route}", content=body(), headers={"Accept": "application/json"})
    assert binary.headers["content-type"] == "application/octet-stream"
    assert as_json.json() == wire.reply_document(binary.content).model_dump(mode="json")


def test_a_reference_lives_under_any_name(remote):
    image = saved(picture("cat"))
    for name in ["a b/c?d=e&f#g.jpg", "100%2F+.jpg", "表紙/ねこ.jpg", "image"]:
        assert remote.add_reference(name, image).name == name
        assert remote.reference_image(name) == image
        assert [found.name for found in remote.list_references(search=name).references] == [name]
        remote.remove_reference(name)
        with pytest.raises(errors.NotFoundError):
            remote.reference_image(name)


def test_adding_tells_what_it_did(remote):
    assert remote.add_reference("coffee.jpg", saved(picture("coffee"))).status == "unchanged"
    with pytest.raises(errors.NameTakenError):
        remote.add_reference("coffee.jpg", saved(picture("cat")))
    assert remote.add_reference("coffee.jpg", saved(picture("cat")), replace=True).status == "replaced"
    with pytest.raises(errors.ImageError):
        remote.add_reference("text.jpg", b"no picture")
    with pytest.raises(errors.UsageError):
        remote.add_reference("../out.jpg", saved(picture("cat")))


def test_listing_goes_page_by_page(shared):
    with closing(RemoteService(shared.url)) as remote:
        first = remote.list_references(limit=1)
        second = remote.list_references(limit=1, after=first.next)
    assert [page.references[0].name for page in (first, second)] == ["astronaut.jpg", "coffee.jpg"]
    assert (first.total, second.next) == (2, None)


def test_an_admin_sets_fields_and_any_token_fetches_them_in_one_metered_request(served):
    rows, traffic = {"coffee.jpg": {"SKU": "007", "title": "Café"}, "none.jpg": {"SKU": "1"}}, Traffic()
    with (
        closing(RemoteService(served.url, served.tokens.add("root", admin=True))) as root,
        closing(RemoteService(served.url, served.tokens.add("ann"))) as ann,
    ):
        assert dict(root.set_fields(rows)) == {"updated": 1, "unchanged": 0, "missing": ["none.jpg"]}
        [listed] = root.list_references(search="cafe\t", order="natural").references
        assert HttpMeter(ann, traffic).fields([*rows, "astronaut.jpg"]) == {"coffee.jpg": listed.fields}
    assert listed.fields == rows["coffee.jpg"]
    assert (traffic.requests, list(traffic.up), list(traffic.down)) == (1, ["fields"], ["fields"])


def test_an_emptied_library_says_so(remote):
    for reference in remote.list_references().references:
        remote.remove_reference(reference.name)
    with pytest.raises(errors.EmptyLibraryError):
        remote.match(match_body())


@pytest.mark.parametrize(
    ("method", "target", "status", "slug"),
    [
        ("POST", "/v1/match", 400, "bad-message"),
        ("POST", "/v1/enhance", 400, "bad-message"),
        ("GET", "/v1/references?limit=0", 400, "usage"),
        ("POST", "/v1/fields", 400, "usage"),
        ("DELETE", "/v1/references", 400, "usage"),
        ("DELETE", "/v1/references?name=caf%E9.jpg", 400, "usage"),
        ("DELETE", "/v1/styles?name=caf%E9", 400, "usage"),
        ("DELETE", "/v1/styles?name=none", 404, "not-found"),
        ("GET", "/v1/match", 405, "no-route"),
        ("GET", "/docs", 404, "no-route"),
    ],
)
def test_every_error_is_problem_details(shared, method, target, status, slug):
    response = shared.http.request(method, target)
    assert (response.status_code, response.headers["content-type"]) == (status, PROBLEM_JSON)
    assert response.json().keys() == {"type", "title", "status", "detail"}
    assert (response.json()["type"], response.json()["status"]) == (f"urn:rehue:{slug}", status)


def test_the_clients_counts_are_the_real_servers_bytes(shared):
    exchanges = []
    with closing(RemoteService(shared.url)) as remote:
        remote.observed_by(exchanges.append).match(body := match_body())
    request = f"POST /v1/match HTTP/1.1\r\nHost: {urlsplit(shared.url).netloc}\r\nContent-Length: {len(body)}\r\n\r\n"
    [counted] = exchanges
    with socket.create_connection(("127.0.0.1", shared.port), timeout=30) as raw, raw.makefile("rb") as stream:
        raw.sendall(request.encode() + body)
        head = b"".join(iter(stream.readline, b"\r\n")) + b"\r\n"
    assert (counted.headers_up, counted.headers_down) == (len(request), len(head))
    assert f"content-length: {counted.body_down}\r\n".encode() in head


def test_metrics_count_requests_bytes_and_matches(served):
    bodies = [match_body(), match_body(), match_body("cat"), b"cut"]
    replies = [served.http.post("/v1/match", content=body).content for body in bodies]
    served.http.get("/made/up/path")
    text = served.http.get("/metrics").text
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert (values["rehue_requests_total", "match", "200"], values["rehue_requests_total", "match", "400"]) == (3, 1)
    assert (values["rehue_matches_total", "true"], values["rehue_matches_total", "false"]) == (2, 1)
    assert values["rehue_body_bytes_total", "up", "match"] == sum(map(len, bodies))
    assert values["rehue_body_bytes_total", "down", "match"] == sum(map(len, replies))
    assert values["rehue_request_seconds_count", "match"] == 4
    assert "made" not in text


def test_a_crash_leaks_nothing_and_the_server_goes_on(served, monkeypatch, caplog):
    def crash(_service, body):
        raise ValueError(body)

    caplog.set_level(logging.INFO, "rehue_server")
    monkeypatch.setattr(LocalService, "match", crash)
    headers = served.bearer("ann")
    response = served.http.post("/v1/match?private", content=b"private", headers=headers)
    assert (response.status_code, response.headers["content-type"]) == (500, PROBLEM_JSON)
    assert served.http.get("/healthz").json() == {"status": "ok"}
    log = [JsonFormatter().format(record) for record in caplog.records]
    [failure] = (line for line in map(json.loads, log) if "error" in line)
    [request] = (line for line in map(json.loads, log) if line.get("caller"))
    assert (failure["error"], failure["stack"][-1].split()[-1]) == ("ValueError", "crash")
    assert request.items() >= {"route": "match", "status": 500, "bytes_up": 7, "caller": "ann"}.items()
    for secret in ("private", headers["Authorization"].split()[1]):
        assert secret not in "".join([*log, response.text])


def test_a_store_that_is_down_fails_the_health_check(shared, monkeypatch, caplog):
    def down(*_):
        raise errors.UnavailableError("The cluster is down.")

    monkeypatch.setattr(Tokens, "identify", down)
    response = shared.http.get("/healthz")
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
    shared.http.get("/healthz")  # the first is logged just after it is answered
    assert caplog.records[0].fields["fault"] == "The cluster is down."
