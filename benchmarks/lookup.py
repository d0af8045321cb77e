"""The server's time to match a photo: beside COLMAP's visual index, and against the size of the library."""

import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import SHORT_DISTRACTORS, Plot, Setup, Table
from benchmarks.retrieval import colmap, libraries
from benchmarks.retrieval.trials import COLUMNS, Trial, figures, glance, load_photos, one_thread, search, share_right
from rehue_server.retrieval.matcher import answer_match
from rehue_server.store import Store, open_store


def run(setup: Setup) -> list[Table | Plot]:
    """The first full run builds COLMAP's index and a library of 100,000, which takes half an hour and 5 GB."""
    with one_thread(), open_store(setup.library()) as store, ExitStack() as stack:
        trials = [search(photo, store.index()) for photo in load_photos(setup, "photos", short=30)]
        return [_beside_colmap(setup, trials, store), *_sizes(setup, trials, store, stack)]


def _beside_colmap(setup: Setup, trials: Sequence[Trial], store: Store) -> Table:
    paths = [*sorted(setup.data.glob("restore/references/*")), *setup.sample("restore/distractors", SHORT_DISTRACTORS)]
    peer = colmap.Colmap(paths, setup.library().with_suffix(".colmap"))
    photos = [trial.photo for trial in trials]
    raw = [colmap.Raw.of(glance(photo)[: colmap.FEATURES], photo.preview) for photo in photos]
    ours, theirs = _cpu_times([_replays(trials, store), [partial(peer.query, each.arguments()) for each in raw]])
    right = statistics.fmean(best in photo.shows for best, photo in zip(peer.best(raw), photos, strict=True))
    sent = statistics.mean(len(each.keypoints) for each in raw) * colmap.FEATURE_BYTES
    return Table(
        "Server time beside COLMAP",
        "CPU time for all the requests of a photo, rehue's decoding and SQLite reads included; the two take turns. "
        f"COLMAP gets the same reference features and the photo's best {colmap.FEATURES}, uncoded, with "
        f"{peer.words:,} words and its default search, and verifies {colmap.VERIFIED}. It always names a reference.",
        ["", "Right", "Bytes up", "Mean, ms", "Median, ms", "Mean against COLMAP's"],
        [
            ["COLMAP's visual index", right, round(sent), *_summary(theirs), 1.0],
            ["rehue", share_right(trials), figures(trials)[3], *_summary(ours), sum(ours) / sum(theirs)],
        ],
    )


def _sizes(setup: Setup, trials: Sequence[Trial], store: Store, stack: ExitStack) -> tuple[Table, Plot, Plot]:
    named = list(libraries.entries_of(store).values())
    vocabulary, stem = store.index().vocabulary, setup.library()
    folders = {
        size: stem.with_name(f"{stem.name}-{size}") for size in ((100, 1_000, 100_000) if setup.full else (100,))
    }
    stores = {stem: store}
    for size, folder in folders.items():
        make = partial(libraries.larger, size=size) if size > len(named) else libraries.smaller
        stores[folder] = stack.enter_context(make(folder, named[:size], vocabulary))
    stores = dict(sorted(stores.items(), key=lambda item: item[1].index().size))
    runs = []
    for each in stores.values():
        held = {Path(name).stem for name, _ in named[: each.index().size]}
        photos = [trial.photo for trial in trials if trial.photo.shows[0] in held]
        runs.append(trials if each is store else [search(photo, each.index()) for photo in photos])
    times = _cpu_times([_replays(run, each) for run, each in zip(runs, stores.values(), strict=True)])
    rows = [
        [each.index().size, each.index().vocabulary.words, *figures(run)[:4], _summary(cpu)[0], _resident(folder, each)]
        for (folder, each), run, cpu in zip(stores.items(), runs, times, strict=True)
    ]
    method = (
        "The library of 100 holds only some of the objects, and is asked about those. Past 10,000 the references are "
        "made up: each is four quadrants of real distractors' features, with noise on the descriptors, and the tree "
        "is trained for that size as `retrain` does. Resident is the index's mapped pages after these photos."
    )
    columns = ["References", "Words", *COLUMNS[:4], "Server, ms a photo", "Resident, KB a reference"]
    recall, cost = ({"rehue": [(float(row[0]), float(row[column])) for row in rows]} for column in (3, 6))
    return (
        Table("Library size", method, columns, rows),
        Plot("recall-size", "Recall against library size", "References", "Right reference", recall, log_x=True),
        Plot("time-size", "Server time against library size", "References", "ms a photo", cost, log_x=True),
    )


def _replays(trials: Sequence[Trial], store: Store) -> list[Callable[[], object]]:
    def replay(trial: Trial) -> None:
        for body in trial.requests:
            answer_match(body, store.index())

    return [partial(replay, trial) for trial in trials]


def _cpu_times(runners: Sequence[Sequence[Callable[[], object]]], *, rounds: int = 2) -> list[list[float]]:
    """Return each job's least CPU time. The runners take turns by tens, so that a busy machine slows them alike."""
    times = [[np.inf] * len(jobs) for jobs in runners]
    for first in [*range(0, max(map(len, runners)), 10)] * rounds:
        for jobs, least in zip(runners, times, strict=True):
            for number, job in enumerate(jobs[first : first + 10], first):
                start = time.process_time()
                job()
                least[number] = min(least[number], time.process_time() - start)
    return times


def _summary(seconds: Sequence[float]) -> tuple[float, float]:
    return 1000 * statistics.fmean(seconds), 1000 * statistics.median(seconds)


def _resident(folder: Path, store: Store) -> float:
    parts = psutil.Process().memory_maps()
    return float(
        sum(part.rss for part in parts if folder.resolve() in Path(part.path).parents) / 1000 / store.index().size
    )
