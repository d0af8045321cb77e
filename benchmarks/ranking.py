"""The enhancement paper's method: its own verification, its ablations, and what the signature and a training cost."""

import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import psutil

import rehue
from benchmarks.harness import Plot, Setup, Table
from rehue.corrections.enhancing import correction_for
from rehue.enhance.adjustments import PREVIEW_SIDE
from rehue.rendering import render_pixels
from rehue_server.enhance.paper.choice import choose_adjustments, propose
from rehue_server.enhance.paper.degradation import degrade, dull
from rehue_server.enhance.paper.features import extract_features
from rehue_server.enhance.paper.formulation import METHODS
from rehue_server.enhance.paper.neighbors import nearest, to_vectors
from rehue_server.enhance.paper.ranker import Ranker
from rehue_server.enhance.paper.ranking_svm import train_ranker
from rehue_server.enhance.style import default_style
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.choices import Method
from rehue_shared.color import delta_e, to_bytes, to_floats
from rehue_shared.images import Preview, open_image
from rehue_shared.signature.descriptors import global_descriptors
from rehue_shared.signature.paper import PaperSignature, measure_paper, to_square

Row = list[str | int | float]
PAPER_SIZE = 11_000
SOURCES = ("fivek-input", "faulty", "good")


@dataclass
class Photo:
    """A preview, and what is measured of it more than once."""

    pixels: Bytes

    @cached_property
    def signature(self) -> PaperSignature:
        return PaperSignature.from_bytes(measure_paper(Preview(self.pixels)).to_bytes())

    @cached_property
    def plain_signature(self) -> PaperSignature:
        """The signature as it would be without the auto-enhance step."""
        return replace(self.signature, descriptors=global_descriptors(to_square(Preview(self.pixels))))

    @cached_property
    def features(self) -> Floats:
        return extract_features(Preview(self.pixels))

    @cached_property
    def degraded(self) -> Floats:
        return np.array([extract_features(Preview(version)) for version in to_bytes(degrade(to_floats(self.pixels)))])


Folders = dict[str, list[Photo]]


def run(setup: Setup) -> list[Table | Plot]:
    short = {"fivek-input": 6, "fivek-expert": 6, "faulty": 12, "good": 12, "high": 80}
    folders = {
        name: [Photo(open_image(path).preview(PREVIEW_SIDE).pixels) for path in setup.sample(f"enhance/{name}", count)]
        for name, count in short.items()
    }
    shipped = default_style().model
    return [
        verification(folders, shipped),
        signature_cost(folders, shipped, every=3 if setup.full else 12),
        ablations(folders),
        training(folders["high"], [20, PAPER_SIZE] if setup.full else [20]),
    ]


def verification(folders: Folders, model: Ranker) -> Table:
    sources = {"all": [photo for name in SOURCES for photo in folders[name]]} | {
        name: folders[name] for name in SOURCES
    }
    rows: list[Row] = [
        [
            method,
            *_pairs_won(folders, model, method),
            *(_above_degraded(photos, model, method) for photos in sources.values()),
        ]
        for method in METHODS
    ]
    return Table(
        "The paper's verification",
        "The shipped style scores features extracted from pixels. The last four columns give the share of "
        "photos that outrank at least 7 of their 8 degraded versions. The paper reports 90% for the best of "
        "five experts (here there is one), and 80% for the degraded versions.",
        ["Method", "Expert above original", "Good above faulty", *(f"7 of 8: {name}" for name in sources)],
        rows,
    )


def signature_cost(folders: Folders, model: Ranker, *, every: int) -> Table:
    photos = [photo for name in SOURCES for photo in folders[name][::every]]
    rows: list[Row] = []
    for method in METHODS:
        gaps = np.array([_gap(photo, model, method) for photo in photos])
        with tempfile.TemporaryDirectory() as folder, rehue.Client(data=folder) as client:
            traffic = client.enhance(photos[0].pixels, method=method).traffic
        figures = (float(gaps.mean()), float(np.median(gaps)), float(gaps.max()))
        rows.append([method, *figures, traffic.bytes_up, traffic.bytes_down])
    return Table(
        "The cost of ranking from the signature",
        f"ΔE00 between the result chosen from the signature and that chosen by rendering every candidate at "
        f"{PREVIEW_SIDE} pixels and extracting its features, over {len(photos)} of the test photos.",
        ["Method", "Mean ΔE00", "Median", "Worst photo", "Bytes up", "Bytes down"],
        rows,
    )


def ablations(folders: Folders) -> Table:
    random = np.random.default_rng(0)
    good, sources = folders["high"][::2], folders["high"][1::2]
    low = [Photo(to_bytes(dull(to_floats(photo.pixels), random))) for photo in sources]
    readers: dict[str, Callable[[Photo], PaperSignature]] = {
        "yes": lambda photo: photo.signature,
        "no": lambda photo: photo.plain_signature,
    }
    rows: list[Row] = []
    for levels, enhanced in ((3, "yes"), (2, "yes"), (3, "no"), (2, "no")):
        read = readers[enhanced]
        model = train_ranker([*map(read, good)], [*map(read, low)], three_levels=levels == 3)
        kept = _neighbors_kept([*map(read, sources)], [*map(read, low)], model)
        for method in METHODS:
            degraded = _above_degraded([photo for name in SOURCES for photo in folders[name]], model, method)
            gain = _psnr_gain(folders, model, method, read)
            rows.append([method, levels, enhanced, *_pairs_won(folders, model, method), degraded, kept, gain])
    return Table(
        "Ablations",
        f"Each model is trained on {len(good)} photos of enhance/high, with {len(low)} others, dulled, as its "
        "low-quality level. Neighbors kept: the share of the nearest tenth of the good photos that a photo still "
        "retrieves once it is dulled. PSNR is against the good photo, over that of the faulty one.",
        [
            *("Method", "Levels", "Auto-enhance", "Expert above original", "Good above faulty", "7 of 8"),
            *("Neighbors kept", "PSNR gained on faulty, dB"),
        ],
        sorted(rows, key=lambda row: row[0], reverse=True),
    )


def training(photos: Sequence[Photo], sizes: Sequence[int]) -> Table:
    random = np.random.default_rng(0)
    return Table(
        "Training a style",
        "`Client.styles.train` on crops of enhance/high, for every method at once. Reading is the client's work on "
        "decoded photos, uploads included. Memory is the peak of the server's training process.",
        ["Photos", "Reading, s", "Training, s", "Training, processor s", "Memory, MB", "Uploaded, MB"],
        [_train([_crop(photos[index % len(photos)].pixels, random) for index in range(size)]) for size in sizes],
    )


def _pairs_won(folders: Folders, model: Ranker, method: Method) -> list[str]:
    def scores(name: str) -> Floats:
        return model.score(np.array([photo.features for photo in folders[name]]), method)

    wins = (scores("fivek-expert") > scores("fivek-input"), scores("good") > scores("faulty"))
    return [f"{won.sum()} of {len(won)} ({won.mean():.0%})" for won in wins]


def _above_degraded(photos: Sequence[Photo], model: Ranker, method: Method) -> str:
    below = [(model.score(photo.degraded - photo.features, method) < 0).sum() for photo in photos]
    return f"{np.mean(np.array(below) >= 7):.0%}"


def _gap(photo: Photo, model: Ranker, method: Method) -> float:
    candidates = propose(photo.signature, model, method)
    rendered = [
        render_pixels(photo.pixels, correction_for(candidates.adjustment(row)))
        for row in range(len(candidates.controls))
    ]
    best = model.score(np.array([extract_features(Preview(pixels)) for pixels in rendered]), method).argmax()
    chosen = render_pixels(photo.pixels, correction_for(choose_adjustments(photo.signature, model, method, 1)[0]))
    return float(delta_e(to_floats(chosen), to_floats(rendered[best])).mean())


def _neighbors_kept(before: Sequence[PaperSignature], after: Sequence[PaperSignature], model: Ranker) -> str:
    queries = (to_vectors(np.array([photo.descriptors for photo in photos])) for photos in (before, after))
    first, second = (nearest(query, model.vectors, len(model.vectors) // 10) for query in queries)
    return f"{(first[:, :, None] == second[:, None]).any(axis=2).mean():.0%}"


def _psnr_gain(folders: Folders, model: Ranker, method: Method, read: Callable[[Photo], PaperSignature]) -> float:
    gains = []
    for faulty, good in zip(folders["faulty"], folders["good"], strict=True):
        result = render_pixels(faulty.pixels, correction_for(choose_adjustments(read(faulty), model, method, 1)[0]))
        before, after = (np.mean((to_floats(x) - to_floats(good.pixels)) ** 2) for x in (faulty.pixels, result))
        gains.append(10 * np.log10(before / after))
    return float(np.mean(gains))


def _crop(pixels: Bytes, random: np.random.Generator) -> Bytes:
    top, left, bottom, right = (random.uniform(0, 0.2, 4) * np.tile(pixels.shape[:2], 2)).astype(int)
    return pixels[top : len(pixels) - bottom, left : pixels.shape[1] - right]


def _train(photos: Sequence[Bytes]) -> Row:
    ended: dict[str, float] = {}
    memory, processor = [0], [0.0]

    def watch(stage: str, _share: float) -> None:
        ended[stage] = time.perf_counter()
        for child in psutil.Process().children() if stage == "training" else ():
            with suppress(psutil.NoSuchProcess):
                memory.append(child.memory_info().rss)
                processor.append(sum(child.cpu_times()[:2]))

    with tempfile.TemporaryDirectory() as folder, rehue.Client(data=Path(folder)) as client:
        start = time.perf_counter()
        trained = client.styles.train("crops", photos, progress=watch)
    seconds = (ended["reading"] - start, ended["training"] - ended["reading"], max(processor))
    return [len(photos), *seconds, max(memory) // 10**6, trained.bytes_up / 1e6]
