import mimetypes
import re

import pytest

from rehue.ui.app import STATIC, create_app
from rehue_shared.errors import UsageError

SECRET = "s3cret"
SHOP = "https://shop.example"


@pytest.fixture
def guarded(serve, client):
    return serve(create_app(client, secret=SECRET))


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://elsewhere.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": "rebound.example"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
    ],
)
def test_other_origins_are_refused(http, headers):
    for method, path in [("POST", "/api/enhance"), ("GET", "/api/references"), ("OPTIONS", "/api/styles")]:
        response = http.request(method, path, headers=headers)
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers


def test_every_answer_carries_the_policy_and_is_not_cached(http):
    for path in ["/", "/static/js/main.js", "/api/samples", "/nowhere"]:
        headers = http.get(path).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["cache-control"] == "no-store"


def test_the_static_files_name_no_other_site():
    text = "".join(path.read_text("utf-8") for path in STATIC.rglob("*.*"))
    assert set(re.findall(r"https?://[^\s\"')]+", text)) == {"http://www.w3.org/2000/svg"}


@pytest.mark.parametrize("path", ["/", "/static/js/main.js", "/api/references", "/api/samples"])
def test_a_guarded_page_needs_its_secret(guarded, path):
    for query in [{}, {"secret": ""}, {"secret": "wröng"}]:
        response = guarded.get(path, params=query)
        assert response.status_code == 401
        assert SECRET not in response.text + str(response.headers)
    assert guarded.get(path, headers={"authorization": f"Bearer {SECRET}"}).status_code == 200


def test_the_link_leaves_a_cookie_that_serves_its_own_origin_only(guarded):
    assert "HttpOnly" in guarded.get("/", params={"secret": SECRET}).headers["set-cookie"]
    assert guarded.get("/api/samples").status_code == 200
    assert guarded.get("/api/samples", headers={"origin": "http://elsewhere.example"}).status_code == 403


def test_the_secret_works_under_any_host_and_is_no_unknown_option(guarded):
    response = guarded.post("/api/enhance", params={"secret": SECRET}, headers={"host": "laptop.example:8471"})
    assert response.json()["type"] == "urn:rehue:unreadable-image"


def test_a_browser_without_the_secret_is_told_in_words(guarded):
    assert guarded.get("/", headers={"accept": "text/html"}).text.startswith("This page needs its secret.")


def test_health_needs_no_secret(guarded):
    assert guarded.get("/healthz").json() == {"status": "ok"}


def test_a_named_origin_may_call_the_routes_for_apps_and_no_others(serve, client):
    http = serve(create_app(client, secret=SECRET, origins=["https://Shop.example:443/"]))
    http.headers.update({"origin": SHOP, "sec-fetch-site": "cross-site"})
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    preflight = http.options("/api/restore", headers=asking)
    assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (200, SHOP)
    refused = http.post("/api/enhance")
    assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, SHOP)

    http.headers["authorization"] = f"Bearer {SECRET}"
    answered = http.post("/api/enhance")
    assert answered.json()["type"] == "urn:rehue:unreadable-image"
    assert "Rehue-Report" in answered.headers["access-control-expose-headers"]
    assert http.get("/api/references").status_code == 403
    assert http.post("/api/enhance", headers={"origin": f"{SHOP}.evil.example"}).status_code == 403


@pytest.mark.parametrize("origin", ["*", "null", "shop.example", "https://*.example", "https://shop.example/app"])
def test_what_is_no_origin_is_refused_at_the_start(client, origin):
    with pytest.raises(UsageError, match="not an origin"):
        create_app(client, origins=[origin])


def test_modules_keep_their_type_whatever_the_system_says(serve, client):
    mimetypes.add_type("text/plain", ".js")
    assert serve(create_app(client)).get("/static/js/main.js").headers["content-type"].startswith("text/javascript")
