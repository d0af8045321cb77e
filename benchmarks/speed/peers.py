"""The main paths as ratios to their floors and peers."""

import shutil
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from color_matcher import ColorMatcher

from benchmarks.enhancement_figures import run_rawtherapee
from benchmarks.formats import PHOTO as ULTRA_HDR_PHOTO
from benchmarks.harness import CORES, Table, race
from benchmarks.retrieval.trials import Photo, one_thread, search
from benchmarks.speed.bench import QUALITY, Bench, Fault, call
from rehue.enhance.adjustments import PREVIEW_SIDE, find_adjustments
from rehue.restore import PREVIEW_SIDE as SEARCHED_SIDE
from rehue_server.store import open_store
from rehue_shared.choices import Method
from rehue_shared.images import open_image
from rehue_shared.images.containers.jpeg_stream import read_picture
from rehue_shared.parallel import in_order

_FOLDER_PHOTOS = 24
_SEARCHED_PHOTOS = 75  # of known covers, and as many of strangers
_BARE_SCRIPT = (
    f"import sys, cv2; cv2.imwrite(sys.argv[2], cv2.imread(sys.argv[1]), [cv2.IMWRITE_JPEG_QUALITY, {QUALITY}])"
)
_ADJUSTMENTS: dict[str, Fault] = {"global": "dull", "with a local lift": "backlit"}

Row = Sequence[str | float]


def beside_peers(bench: Bench) -> Table:
    parts = (_folders, _enhancing, _gain_map, _restoring, _cold, _strangers, _server)
    return Table(
        "Beside floors and peers",
        f"12 MP JPEGs that really get changed, with {bench.client.references.page().total:,} references. Median wall "
        f"time, the jobs taking turns; every JPEG is written at quality {QUALITY}. The floor is OpenCV's `imread` and "
        "`imwrite`. ImageMagick runs as a process on each core. MKL includes the floor, and is handed the right "
        "reference. Strangers and known covers are 1,024 pixels long, and their times are the client's CPU time for "
        "the search alone, on one thread. Commands start from compiled bytecode, as installed ones do.",
        ("Path", "rehue, ms", "Beside", "ms", "Ratio", "Target"),
        [row for part in parts for row in part(bench)],
    )


def _folders(bench: Bench) -> list[Row]:
    count = _FOLDER_PHOTOS if bench.setup.full else _FOLDER_PHOTOS // 4
    rows = []

    def normalize(photo: Path) -> None:
        output = bench.out.with_name(photo.name)
        call(["convert", "-limit", "thread", "1", photo, "-normalize", "-quality", str(QUALITY), output])

    for (name, fault), target in zip(_ADJUSTMENTS.items(), ("≤ 0.5", "≤ 0.77"), strict=True):
        (folder := bench.scratch / fault).mkdir()
        made = [bench.photo(shot, fault) for shot in bench.shots]
        photos = [Path(shutil.copy(made[n % len(made)], folder / f"{n}.jpg")) for n in range(count)]
        command = bench.command("enhance", folder, bench.settings(made, lifted=fault == "backlit"))
        jobs: dict[str, Callable[[], object]] = {
            "rehue": partial(call, command),
            "peer": partial(_on_all_cores, normalize, photos),
        }
        times = race(jobs, rounds=bench.rounds // 2)
        path = f"CLI, enhance a folder of {count}, {name}"
        rows.append(_row(path, times["rehue"], "ImageMagick `-normalize`", times["peer"], target))
    return rows


def _enhancing(bench: Bench) -> list[Row]:
    rows = []
    for (name, fault), target in zip(_ADJUSTMENTS.items(), ("≤ 1.5", "≤ 2.2"), strict=True):
        for space in ("sRGB", "Display P3"):
            photo = bench.photo(bench.shots[0], fault, p3=space != "sRGB")
            job = partial(bench.client.enhance, set=bench.settings([photo], lifted=fault == "backlit"))
            jobs = {"rehue": partial(bench.save, job, photo), "bare": partial(bench.bare, photo)}
            times = race(jobs, rounds=bench.rounds)
            rows.append(_row(f"Enhance one, {name}, {space}", times["rehue"], "the floor", times["bare"], target))

    photo = bench.photo(bench.shots[0], "dull")
    peer = partial(run_rawtherapee, photo, bench.out.with_stem("peer"), f"-j{QUALITY}", "-js1", "-Y")
    times = race({"rehue": partial(call, bench.command("enhance", photo)), "peer": peer}, rounds=1)
    return [*rows, _row("Cold CLI, enhance", times["rehue"], "RawTherapee's auto levels", times["peer"], "≤ 0.5")]


def _gain_map(bench: Bench) -> list[Row]:
    photo, plain = bench.setup.data / ULTRA_HDR_PHOTO, bench.scratch / "in/without-gain-map.jpg"
    data = photo.read_bytes()
    plain.write_bytes(data[: read_picture(data).end])
    job = partial(bench.save, partial(bench.client.enhance, set={"exposure": 0.5}))
    times = race({"with": partial(job, photo), "without": partial(job, plain)}, rounds=bench.rounds)
    return [_row("Enhance one, Ultra HDR", times["with"], "the same without its gain map", times["without"], "≤ 1.3")]


def _restoring(bench: Bench) -> list[Row]:
    photos = [bench.photo(shot) for shot in bench.shots]
    reference = bench.reference(photos[0])

    def mkl() -> None:
        photo, target = (cv2.imread(str(path)) for path in (photos[0], reference))
        matched = ColorMatcher().transfer(src=photo, ref=target, method="mkl").clip(0, 255).astype(np.uint8)
        cv2.imwrite(str(bench.out.with_stem("peer")), matched, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])

    restore = partial(bench.save, bench.client.restore)
    jobs = {"rehue": lambda: list(map(restore, photos)), "bare": lambda: list(map(bench.bare, photos))}
    ours, floor = (seconds / len(photos) for seconds in race(jobs, rounds=bench.rounds).values())
    times = race({"rehue": partial(restore, photos[0]), "mkl": mkl}, rounds=1)
    return [
        _row("Restore one", ours, "the floor", floor, "≤ 2.5"),
        _row("Restore one", times["rehue"], "color-matcher's MKL", times["mkl"], "≤ 0.25"),
    ]


def _cold(bench: Bench) -> list[Row]:
    rows = []
    for job, photo in {"enhance": bench.photo(bench.shots[0], "dull"), "restore": bench.photo(bench.shots[0])}.items():
        bare = partial(call, [sys.executable, "-c", _BARE_SCRIPT, photo, bench.out.with_stem("bare")])
        times = race({"rehue": partial(call, bench.command(job, photo)), "bare": bare}, rounds=bench.rounds)
        rows.append(_row(f"Cold CLI, {job}", times["rehue"], "the floor as a script", times["bare"], "≤ 2.5"))
    return rows


def _strangers(bench: Bench) -> list[Row]:
    count = _SEARCHED_PHOTOS if bench.setup.full else _SEARCHED_PHOTOS // 10
    folders = (sorted((bench.setup.data / "restore" / name).iterdir()) for name in ("strangers", "photos"))
    pairs = zip(*(photos[:: len(photos) // count][:count] for photos in folders), strict=True)
    with one_thread(), open_store(bench.setup.library()) as store:

        def seconds(path: Path) -> float:
            return search(Photo(open_image(path).preview(SEARCHED_SIDE), ()), store.index()).client_seconds

        strangers, known = zip(*(map(seconds, pair) for pair in pairs), strict=True)
    return [
        _row(f"Refuse a stranger, {name}", average(strangers), "find a known cover", average(known), "≤ 4")
        for name, average in (("median", statistics.median), ("mean", statistics.fmean))
    ]


def _server(bench: Bench) -> list[Row]:
    photo, service = bench.photo(bench.shots[0], "dull"), bench.client.service
    preview = open_image(photo).preview(PREVIEW_SIDE)
    jobs: dict[str, Callable[[], object]] = {"decode": partial(cv2.imread, str(photo))}

    def record(method: Method, body: bytes) -> bytes:
        jobs[method] = partial(service.enhance, body)
        return service.enhance(body)

    for method in Method:
        find_adjustments(preview, ask=partial(record, method), method=method, style=None, variants=1)
    times = race(jobs, rounds=bench.rounds)
    return [_row(f"Server time, `{one}`", times[one], "one decode", times["decode"], "≤ 0.5") for one in Method]


def _on_all_cores(work: Callable[[Path], None], photos: Sequence[Path]) -> None:
    list(in_order(work, photos, threads=CORES))


def _row(path: str, ours: float, beside: str, theirs: float, target: str) -> Row:
    return path, 1000 * ours, beside, 1000 * theirs, ours / theirs, target
