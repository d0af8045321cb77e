"""Serving the page, and what a user does on it, through Playwright."""

import csv
import io
import threading
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import httpx
import numpy as np
import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect

from rehue_shared.addresses import listen
from support.pictures import dull, saved

MARKUP = "<img src=x onerror=alert(1)> & \"'%#?"

on_a_desktop = pytest.mark.parametrize("screen", ["desktop"])


@contextmanager
def serving(app):
    """Serve an app on a free loopback port, and give an HTTP client for it."""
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


def small_dull(name, seed=0, **faults):
    """A dull photo of some 200 pixels."""
    return np.ascontiguousarray(dull(name, seed, **faults)[::3, ::3])


def file(name, content):
    """Bytes or pixels, as a file to pick."""
    data = content if isinstance(content, bytes) else saved(content)
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def answer(page, name):
    button(page.get_by_role("dialog"), name).click()


def visit(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()


def choose_job(page, job):
    page.get_by_role("radio", name=job).check()


def choose(page, name, *files):
    with page.expect_file_chooser() as chooser:
        press(page, name)
    chooser.value.set_files(files)


def drop(page, *paths):
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ["dragEnter", "dragOver", "drop"]:
        session.send("Input.dispatchDragEvent", {"type": step, "x": 150, "y": 150, "data": data})


def swipe(page, *points):
    session = page.context.new_cdp_session(page)
    for step, (x, y) in zip(["touchStart", *["touchMove"] * (len(points) - 1)], points, strict=True):
        session.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def download(page, name="Download"):
    """Press a button, and return the name and the bytes of what it saves."""
    with page.expect_download() as event:
        press(page, name)
    return event.value.suggested_filename, Path(event.value.path()).read_bytes()


def unzipped(data):
    """Return a ZIP's pictures by name, and its report's rows."""
    with ZipFile(io.BytesIO(data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return files, list(csv.DictReader(io.StringIO(files.pop("report.csv").decode("utf-8-sig"))))


def settled(page, verdict):
    """Wait for a result and its pictures."""
    idle = "#workbench[aria-busy=false]:has(#stage[aria-busy=false])"
    expect(page.locator(f"{idle} #verdict:visible")).to_have_text(verdict)
    assert_fits(page)


def told(page, text):
    """Wait for the activity list to say something, in view."""
    expect(page.locator("#activities").get_by_text(text)).to_be_in_viewport()


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def size_of(data):
    return Image.open(io.BytesIO(data)).size


def mean_color(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).mean(axis=(0, 1))


def strip(page):
    return page.get_by_role("list", name="Photos").get_by_role("button")
