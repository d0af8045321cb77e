"""Time the calls that the page makes, against a real `rehue ui` process on loopback."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import Plot, Setup, Table, race, rehue_command
from rehue.ui.pictures import PREVIEW_SIDE
from rehue_shared.arrays import Bytes
from rehue_shared.images import encode_pixels, open_image

SIZES = {"0.3 MP": 0.3e6, "12 MP": 12e6, "48 MP": 48e6}
GRAIN = 5  # levels of noise, so that an enlarged photo's file is about as large as a phone's
DIMMING = 0.6  # so that enhancing has something to change
LIBRARY_PAGE = 60  # as the Library view asks
SLIDERS = ("exposure", "backlight")  # a global control, and the local one
MOVES = 20  # of each slider
CHROMIUM_OPTIONS = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

# Resolves to the milliseconds from a slider's event until the frame that shows the new picture.
_MOVE = """async ([name, step]) => {
  const [slider, picture] = [`control-${name}`, "after"].map((id) => document.getElementById(id));
  const loaded = new Promise((resolve) => picture.addEventListener("load", resolve, { once: true }));
  const start = performance.now();
  slider.value = step;
  slider.dispatchEvent(new Event("input"));
  await loaded;
  await picture.decode();
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""

Calls = dict[str, Callable[[], object]]


def run(setup: Setup) -> list[Table | Plot]:
    """Time the Photos view and its sliders at each size, then the Library view."""
    sizes = list(SIZES) if setup.full else list(SIZES)[:2]
    rounds = 3 if setup.full else 1
    with _page(setup.library()) as http:
        pixels = _matching_photo(http, setup)
        files = [_phone_file(pixels, SIZES[size]) for size in sizes]
        columns = [race(_photo_calls(http, file), rounds=rounds) for file in files]
        moves = [_slider_times(http, file) for file in files]
        library = race(_library_calls(http), rounds=rounds)
        references = http.get("references").json()["total"]
    return [
        Table(
            "The page's calls, in milliseconds",
            f"Median wall time over loopback HTTP, with an embedded library of {references:,} references. The photo is "
            "a real one, dimmed and enlarged, as a JPEG.",
            ["Call", *sizes],
            [[call, *(round(1000 * column[call]) for column in columns)] for call in columns[0]],
        ),
        Table(
            "A slider's preview, in milliseconds",
            f"From the slider's event to the frame that shows the new picture, in headless Chromium without a GPU, on "
            f"the same machine as the process. Of {MOVES} moves. The target is 100.",
            ["Slider", *sizes],
            [
                [f"{name.title()}, {label}", *(round(figure(times[name])) for times in moves)]
                for name in SLIDERS
                for label, figure in (("median", statistics.median), ("slowest", max))
            ],
        ),
        Table(
            "The Library view's calls",
            "The same process and library, one request at a time.",
            ["Call", "Milliseconds"],
            [[call, 1000 * seconds] for call, seconds in library.items()],
        ),
    ]


@contextmanager
def _page(library: Path) -> Iterator[httpx.Client]:
    command = [*rehue_command(), "ui", "--port", "0", "--data", library]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            link = process.stdout.readline().split()[-1]
            hooks = {"response": [httpx.Response.raise_for_status]}
            with httpx.Client(base_url=f"{link}api", timeout=300, event_hooks=hooks, trust_env=False) as http:
                yield http
        finally:
            process.terminate()


def _batch(http: httpx.Client, job: str) -> str:
    return f"batches/{http.post('batches', json={'job': job}).json()['id']}"


def _add(http: httpx.Client, batch: str, photo: bytes) -> str:
    return f"{batch}/photos/{http.post(f'{batch}/photos?name=photo.jpg', content=photo).json()['id']}"


def _matching_photo(http: httpx.Client, setup: Setup) -> Bytes:
    batch = _batch(http, "restore")
    for path in setup.sample("restore/full-size", 20):
        pixels = (open_image(path).preview(2048).pixels * DIMMING).astype(np.uint8)
        if http.get(_add(http, batch, encode_pixels(pixels, "jpg"))).json()["pictures"]:
            return pixels
    raise RuntimeError("No photo matches the library.")


def _phone_file(pixels: Bytes, area: float) -> bytes:
    scale = (area / (pixels.shape[0] * pixels.shape[1])) ** 0.5
    large = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    large += np.random.default_rng(0).integers(2 * GRAIN, size=(*large.shape[:2], 1), dtype=np.uint8)
    return cv2.imencode(".jpg", large[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def _photo_calls(http: httpx.Client, photo: bytes) -> Calls:
    def run_job(job: str) -> str:
        address = _add(http, batches[job], photo)
        assert http.get(address).json()["state"] != "unchanged", "a copy would be timed in place of the renderer"
        return address

    def show(job: str) -> None:
        address = run_job(job)
        for original in (True, False):
            http.post(f"{address}/picture", params={"side": PREVIEW_SIDE, "original": original}, json={})
        http.delete(address)

    def archive(job: str) -> None:
        task = http.put(f"{batches[job]}/archive", params={"task": f"{batches[job][-8:]}-{next(tasks)}"}).json()
        while http.get(f"tasks/{task['id']}").json()["state"] == "running":
            time.sleep(0.01)
        http.get(f"tasks/{task['id']}/file")

    def decode_and_encode() -> None:
        pixels = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR)
        assert pixels is not None
        cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 92])

    batches, tasks = {job: _batch(http, job) for job in ("enhance", "restore")}, count()
    calls: Calls = {}
    for job in batches:
        calls |= {
            f"{job.title()}: from sending to the result's picture": partial(show, job),
            f"{job.title()}: the full-size download": partial(http.get, f"{run_job(job)}/download?output=image"),
            f"{job.title()}: the same in a ZIP": partial(archive, job),
            f"`/api/{job}`, file to file": partial(http.post, job, content=photo),
        }
    return calls | {"OpenCV's decode and encode alone, for scale": decode_and_encode}


def _slider_times(http: httpx.Client, photo: bytes) -> dict[str, list[float]]:
    batch = _batch(http, "enhance")
    _add(http, batch, photo)
    with sync_playwright() as driver:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        page = driver.chromium.launch(executable_path=chromium, args=CHROMIUM_OPTIONS).new_page()
        page.goto(f"{http.base_url.join('/')}#photo/{batch.removeprefix('batches/')}")
        page.wait_for_selector("#stage[aria-busy=false] .corrected")
        steps = np.linspace(0.1, 1, MOVES).tolist()
        return {name: [page.evaluate(_MOVE, [name, step]) for step in steps] for name in SLIDERS}


def _library_calls(http: httpx.Client) -> Calls:
    def page(**query: str) -> httpx.Response:
        return http.get("references", params={"limit": LIBRARY_PAGE, **query})

    names = [reference["name"] for reference in page().json()["references"]]
    return {
        "The first page": page,
        "A search that finds nothing": partial(page, search="no such name"),
        f"{len(names)} thumbnails": lambda: [http.get("references/thumbnail", params={"name": name}) for name in names],
    }
