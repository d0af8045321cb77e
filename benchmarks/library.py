"""What a library costs: to fill, to open, to look up, to keep, and to give fields."""

import itertools
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.harness import CORES, Plot, Setup, Table, race, rehue_command
from rehue_server.library import Library
from rehue_server.store import open_store
from rehue_server.store.contract import Reference, all_records
from rehue_server.store.entries import NO_ENTRY
from rehue_shared.wire.documents import ReferenceInfo

SIFT_PIXELS, SIFT_CONTRAST = 56_000, 0.015  # as rehue's own, so that the floor does the same work and no more
ASKED_WORDS = 1024  # 128 features, 8 words each


def run(setup: Setup) -> list[Table | Plot]:
    """Measure adding on a sample of the distractors, and the rest on the whole library."""
    paths = sorted((setup.data / "restore/distractors").iterdir())[:: 10 if setup.full else 60]
    with tempfile.TemporaryDirectory(dir=setup.work) as scratch:
        return [*_adding(paths, Path(scratch)), _keeping(setup.library()), _catalogs(setup, Path(scratch))]


def _adding(paths: Sequence[Path], scratch: Path) -> list[Table]:
    images = scratch / "images"
    images.mkdir()
    for path in paths:
        shutil.copyfile(path, images / path.name)
    command = [*rehue_command(), "refs", "add", "--data", scratch / "library", images]
    add = partial(subprocess.run, command, capture_output=True, check=False)  # a few are too plain: status 1
    costs = {
        "OpenCV's decode and SIFT alone": _cost(partial(_bare_sift, paths)),
        "`rehue refs add`": _cost(add),
        "The same command again": _cost(add),
    }
    floor_wall, floor_cpu = next(iter(costs.values()))
    with open_store(scratch / "library") as store:
        if store.references.count() < 0.9 * len(paths):
            raise RuntimeError("`rehue refs add` failed.")
    rates = Table(
        "Adding references",
        f"{len(paths):,} covers and posters on {CORES} cores. The floor reduces each to the size that rehue works at. "
        "The command's time includes its start, and a commit to disk for each reference.",
        ["", "References a second", "Share of the floor's rate", "The same by CPU time"],
        [[name, len(paths) / wall, floor_wall / wall, floor_cpu / cpu] for name, (wall, cpu) in costs.items()],
    )
    return [rates, _lookups_while_adding(scratch / "library", images)]


def _bare_sift(paths: Sequence[Path]) -> None:
    def extract(path: Path) -> None:
        gray = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        assert gray is not None
        scale = min(1.0, (SIFT_PIXELS / gray.size) ** 0.5)
        reduced = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        cv2.SIFT.create(contrastThreshold=SIFT_CONTRAST).detectAndCompute(reduced, None)

    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # one image a core is faster than all cores on each image
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(extract, paths))
    cv2.setNumThreads(threads)


def _cost(job: Callable[[], object]) -> tuple[float, float]:
    """Return wall and CPU seconds, child processes included."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    job()
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def _lookups_while_adding(library: Path, images: Path) -> Table:
    more = images.with_name("more")
    more.mkdir()
    for path in sorted(images.iterdir())[:300]:
        shutil.copyfile(path, more / f"another-{path.name}")
    with open_store(library) as store:
        words = np.random.default_rng(0).integers(store.index().vocabulary.words, size=ASKED_WORDS)

        def lookup() -> float:
            time.sleep(0.01)
            return 1000 * _cost(lambda: store.index().postings(words))[0]

        times = {"At rest": [lookup() for _ in range(100)]}
        command = [*rehue_command(), "refs", "add", "--jobs", "1", "--data", library, more]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as adding:
            times["While adding and merging"] = [lookup() for _ in iter(lambda: adding.poll() is None, False)]
    return Table(
        "Lookups beside a writer",
        f"Milliseconds to read the latest generation of that library and look up {ASKED_WORDS:,} words, while another "
        "process adds on one core.",
        ["", "Median", "Slowest"],
        [[name, statistics.median(each), max(each)] for name, each in times.items()],
    )


def _keeping(library: Path) -> Table:
    def open_and_close() -> None:
        with open_store(library) as opened:
            opened.index()

    opening = race({"open": open_and_close}, rounds=9)["open"]
    with open_store(library) as store:
        index, sizes = store.index(), [record.info.size for record in all_records(store.references)]
        random = np.random.default_rng(0)
        asked = itertools.cycle(random.integers(index.vocabulary.words, size=(200, ASKED_WORDS)))
        lookup = race({"lookup": lambda: store.index().postings(next(asked))}, rounds=199)["lookup"]
        for words in np.array_split(np.arange(index.vocabulary.words), 256):
            index.postings(words)
        mapped = sum(
            part.rss for part in psutil.Process().memory_maps() if part.path.startswith(str(library.resolve()))
        )
    segments = [path.stat().st_size for path in library.glob("index/*")]
    database = (library / "library.sqlite").stat().st_size
    kilobytes_each = 1000 * len(sizes)
    return Table(
        f"A library of {len(sizes):,} references",
        "Times are medians, with the files in the system's cache. Opening reads the vocabulary, maps the segments and "
        "inverts the tail. All workers share the resident pages.",
        ["", "Measured"],
        [
            ["Opening, in milliseconds", 1000 * opening],
            [f"Looking up {ASKED_WORDS:,} random words, in milliseconds", 1000 * lookup],
            ["Segments", len(segments)],
            ["Resident index once every word has been read, in KB a reference", mapped / kilobytes_each],
            ["Segments on disk, in KB a reference", sum(segments) / kilobytes_each],
            ["Database without the image files, in KB a reference", (database - sum(sizes)) / kilobytes_each],
            ["Image files, in KB a reference", sum(sizes) / kilobytes_each],
        ],
    )


def _catalogs(setup: Setup, scratch: Path) -> Table:
    return Table(
        "A catalog",
        "Five columns for each of so many made-up references. The search finds nothing, and so reads every row. Times "
        "are CPU time.",
        ["Rows", "Setting, µs a row", "The same again, µs a row", "Searching, ms", "A page in natural order, ms"],
        [_catalog_costs(size, scratch / str(size)) for size in ((10_000, 100_000) if setup.full else (1000, 10_000))],
    )


def _catalog_costs(size: int, folder: Path) -> list[int | float]:
    rows = {
        f"set {n % 50}/card {n}.jpg": {"SKU": f"{n:07}", "Title": f"Été {n}", "Set": "Base", "Price": "2", "Note": ""}
        for n in range(size)
    }
    with open_store(folder) as store:
        entries = {vocabulary.fingerprint: NO_ENTRY for vocabulary in store.vocabularies()}
        infos = (ReferenceInfo(name=name, sha256="", width=1, height=1, size=0, features=0) for name in rows)
        store.references.put([Reference(info, b"", entries) for info in infos], replace=False)
        library = Library(store)
        setting = [1e6 * _cost(partial(library.set_fields, rows))[1] / size for _ in range(2)]
        listing = [1000 * _cost(partial(library.page, search=text, order="natural"))[1] for text in ("absent", "")]
    return [size, *setting, *listing]
