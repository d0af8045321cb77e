"""Time the calls that the page makes, against a real `rehue ui` process on loopback."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import httpx
import numpy as np

from benchmarks.harness import Plot, Setup, Table, race, rehue_command
from rehue_shared.arrays import Bytes
from rehue_shared.images import encode_pixels, open_image

SIZES = {"0.3 MP": 0.3e6, "12 MP": 12e6, "48 MP": 48e6}
GRAIN = 5  # levels of noise, so that an enlarged photo's file is about as large as a phone's
DIMMING = 0.6  # so that enhancing has something to change
LIBRARY_PAGE = 60  # as the Library view asks

Calls = dict[str, Callable[[], object]]


def run(setup: Setup) -> list[Table | Plot]:
    """Time the Photo view at each size, then the Library view."""
    sizes = list(SIZES) if setup.full else list(SIZES)[:2]
    rounds = 3 if setup.full else 1
    with _page(setup.library()) as http:
        pixels = _matching_photo(http, setup)
        columns = [race(_photo_calls(http, _phone_file(pixels, SIZES[size])), rounds=rounds) for size in sizes]
        library = race(_library_calls(http), rounds=rounds)
        references = http.get("references").json()["total"]
    return [
        Table(
            "The page's calls, in milliseconds",
            f"Median wall time over loopback HTTP, with an embedded library of {references:,} references. The photo is "
            "a real one, dimmed and enlarged, as a JPEG. A result is on screen after opening, a job and its preview.",
            ["Call", *sizes],
            [[call, *(round(1000 * column[call]) for column in columns)] for call in columns[0]],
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


def _matching_photo(http: httpx.Client, setup: Setup) -> Bytes:
    for path in setup.sample("restore/full-size", 20):
        pixels = (open_image(path).preview(2048).pixels * DIMMING).astype(np.uint8)
        key = http.post("photos", content=encode_pixels(pixels, "jpg")).json()["id"]
        if http.post(f"photos/{key}/restore").json()["variants"]:
            return pixels
    raise RuntimeError("No photo matches the library.")


def _phone_file(pixels: Bytes, count: float) -> bytes:
    scale = (count / (pixels.shape[0] * pixels.shape[1])) ** 0.5
    large = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    large += np.random.default_rng(0).integers(2 * GRAIN, size=(*large.shape[:2], 1), dtype=np.uint8)
    return cv2.imencode(".jpg", large[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def _photo_calls(http: httpx.Client, photo: bytes) -> Calls:
    def hold() -> str:
        address = f"photos/{http.post('photos', content=photo).json()['id']}"
        http.get(f"{address}/preview")
        return address

    def decode_and_encode() -> None:
        pixels = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR)
        assert pixels is not None
        cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 92])

    held = hold()
    calls: Calls = {"Open a photo and show it": lambda: http.delete(hold())}
    for job in ("enhance", "restore"):
        best = http.post(f"{held}/{job}").json()["variants"][0]
        assert best["status"] != "unchanged", "a copy would be timed in place of the renderer"
        recipe = best["recipe"]
        calls |= {
            f"{job.title()}: the job": partial(http.post, f"{held}/{job}"),
            f"{job.title()}: its preview": partial(http.post, f"{held}/preview", content=recipe),
            f"{job.title()}: the full-size download": partial(http.post, f"{held}/download", content=recipe),
            f"`/api/{job}`, file to file": partial(http.post, job, content=photo),
        }
    return calls | {"OpenCV's decode and encode alone, for scale": decode_and_encode}


def _library_calls(http: httpx.Client) -> Calls:
    def page(**query: str) -> httpx.Response:
        return http.get("references", params={"limit": LIBRARY_PAGE, **query})

    names = [reference["name"] for reference in page().json()["references"]]
    return {
        "The first page": page,
        "A search that finds nothing": partial(page, search="no such name"),
        f"{len(names)} thumbnails": lambda: [http.get("references/thumbnail", params={"name": name}) for name in names],
    }
