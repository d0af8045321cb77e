"""The page in real Chromium, over the real pipelines."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

SCREENS = {
    "phone": {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True},
    "desktop": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "dark"},
}
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 120_000  # only ends a test that hangs


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: Playwright keeps an event loop running, which other tests must not meet.
    path = os.environ.get("REHUE_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("needs Chromium: put it on PATH, or set REHUE_TEST_CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture
def screen():
    return "phone"


@pytest.fixture
def page(browser, http, screen):
    """The open page. A script error, a breach of its policy or a request to elsewhere fails the test."""
    faults = []
    with browser.new_context(base_url=str(http.base_url), reduced_motion="reduce", **SCREENS[screen]) as context:
        context.set_default_timeout(PATIENCE_MS)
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
