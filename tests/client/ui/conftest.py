import os
import shutil
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

import rehue
from rehue.ui.app import create_app
from rehue_shared.addresses import listen

SCREENS = {
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
    "desktop": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "dark"},
}
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def serving(app):
    # Idle connections stay, or a slow test could send on one just as the server closes it.
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_keep_alive=3600))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                yield http
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def client(tmp_path):
    with rehue.Client(data=tmp_path / "data") as client:
        yield client


@pytest.fixture
def serve(client):
    """Serve an app on a free loopback port, and return an HTTP client for it."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(serving(app))


@pytest.fixture
def app(client):
    return create_app(client)


@pytest.fixture
def http(serve, app):
    return serve(app)


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: Playwright keeps an event loop running, which other tests must not meet.
    playwright = pytest.importorskip("playwright.sync_api")
    path = os.environ.get("REHUE_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("needs Chromium: put it on PATH, or set REHUE_TEST_CHROMIUM")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture
def screen():
    return "desktop"


@pytest.fixture
def page(browser, http, screen):
    """The open page. A script error, a breach of its policy or a request to elsewhere fails the test."""
    faults = []
    with browser.new_context(base_url=str(http.base_url), reduced_motion="reduce", **SCREENS[screen]) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "console",
            lambda line: line.type == "error" and "Failed to load" not in line.text and faults.append(line.text),
        )
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        page.goto("/")
        yield page
    assert not faults
