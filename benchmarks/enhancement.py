"""`enhance` beside one-click tools; then the default's restraint, steadiness and taste."""

import csv
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

import rehue
from benchmarks.enhancement_figures import SIDE, clipped, color_difference, imagemagick, psnr, small, stretch
from benchmarks.harness import Plot, Setup, Table
from benchmarks.looks import LOOKS
from rehue.rendering import render_pixels
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Method
from rehue_shared.color import to_bytes
from rehue_shared.images import encode_pixels

Row = list[str | int | float]
TARGETS = {"fivek-input": "fivek-expert", "faulty": "good", "good": "good"}
FAVORITES = 20
SCANS = ("page.png", "text.png")  # among scikit-image's samples
PEERS: dict[str, Callable[[Path], Bytes]] = {
    "Nothing": small,
    "Auto-levels, 0.5% at each end": stretch,
    "ImageMagick `-normalize`": partial(imagemagick, "-normalize"),
    "ImageMagick `-auto-level`": partial(imagemagick, "-auto-level"),
}


def run(setup: Setup) -> list[Table | Plot]:
    photos = {folder: setup.sample(f"enhance/{folder}", 6) for folder in [*TARGETS, "low"]}
    with tempfile.TemporaryDirectory() as data, rehue.Client(data=data) as client:
        return [
            quality(client, setup, photos),
            restraint(client, setup),
            steadiness(client, photos),
            taste(client, setup, photos["good"][::2], draws=3 if setup.full else 1),
        ]


def quality(client: rehue.Client, setup: Setup, photos: dict[str, list[Path]]) -> Table:
    def figures(enhance: Callable[[Path], Bytes]) -> Row:
        means = []
        for folder, targets in TARGETS.items():
            scores = []
            for path in photos[folder]:
                result, target = enhance(path), small(setup.data / "enhance" / targets / path.name)
                lost = clipped(small(path), result, target)
                scores.append((psnr(result, target), color_difference(result, target), 100 * lost))
            means.append(np.mean(scores, axis=0).tolist())
        fivek, faulty, good = means
        return [*fivek[:2], *faulty[:2], good[1], max(fivek[2], faulty[2], good[2])]

    def own(method: Method, path: Path) -> Bytes:
        return client.enhance(path, method=method).preview(SIDE)

    rows: list[Row] = [[name, *figures(peer), "", ""] for name, peer in PEERS.items()]
    for method in reversed(Method):
        traffic = client.enhance(photos["good"][0], method=method).traffic
        rows.append([f"rehue `{method}`", *figures(partial(own, method)), traffic.bytes_up, traffic.bytes_down])
    return Table(
        "Beside one-click tools",
        f"Means over {len(photos['fivek-input'])} FiveK originals against expert C's versions, "
        f"{len(photos['faulty'])} photos with a made-up fault against the photos without it, and those good photos "
        "against themselves. PSNR is in dB. Clipped is the share of pixels newly lost to white or black, in the worst "
        "of the three sets. The FiveK pairs are showcases from papers, so their means compare with no published ones.",
        [
            "Method",
            "FiveK PSNR",
            "FiveK ΔE00",
            "Faulty PSNR",
            "Faulty ΔE00",
            "Good ΔE00",
            "Clipped, %",
            "B up",
            "B down",
        ],
        rows,
    )


def restraint(client: rehue.Client, setup: Setup) -> Table:
    kinds: dict[str, list[Path]] = defaultdict(list)
    for name, kind in held_out().items():
        kinds[kind].append(setup.data / "enhance/high" / name)
    kinds["good"] = kinds["good"][:: 1 if setup.full else 10]
    kinds["scanned page"] = [Path(str(files("skimage") / "data" / name)) for name in SCANS]

    def moves(path: Path) -> tuple[float, float, bool]:
        result, photo = client.enhance(path), small(path)
        by_stretch = color_difference(stretch(path), photo)
        return by_stretch, color_difference(result.preview(SIDE), photo), result.status == "unchanged"

    scores = {kind: [moves(path) for path in paths] for kind, paths in kinds.items()}
    scores["all but good"] = [score for kind, some in scores.items() if kind != "good" for score in some]
    scores["all"] = scores["all but good"] + scores["good"]
    return Table(
        "Restraint",
        "Mean ΔE00 done to pictures that need nothing. None was trained on, but the rules that recognize these kinds "
        "were tuned on them, so expect more on others. The kinds are model-labelled.",
        ["Kind", "Pictures", "Auto-levels", "rehue `auto`", "Returned `unchanged`"],
        [
            [kind, len(some), *np.mean(some, axis=0)[:2].tolist(), sum(unchanged for *_, unchanged in some)]
            for kind, some in scores.items()
        ],
    )


def steadiness(client: rehue.Client, photos: dict[str, list[Path]]) -> Table:
    rng = np.random.default_rng(0)

    def moves(path: Path) -> list[float]:
        photo, first = small(path), client.enhance(path)
        result = first.preview(SIDE)
        again = client.enhance(first.encode().data).preview(SIDE)
        others = (client.enhance(encode_pixels(twin, "jpeg")).recipe for twin in (next_shot(photo, rng), larger(photo)))
        as_others = [render_pixels(photo, recipe.correction) if recipe else photo for recipe in others]
        return [color_difference(result, other) for other in (again, *as_others)]

    rows: list[Row] = []
    for folder, paths in photos.items():
        scores = np.array([moves(path) for path in paths])
        summary = np.stack([scores.mean(axis=0), np.percentile(scores, 90, axis=0)], axis=1)
        rows.append([f"`{folder}`", len(paths), *summary.ravel().tolist()])
    return Table(
        "Steadiness",
        "ΔE00 from `auto`'s result, as the mean and the 90th percentile. Again: the result's file, enhanced once more. "
        "Burst: the photo under the adjustment of a simulated next shot, reframed by up to 2%, 1/30 stop off, with new "
        "noise. Size: under the adjustment of a JPEG copy three times as long.",
        ["Photos", "Number", "Again", "90%", "Burst", "90%", "Size", "90%"],
        rows,
    )


def next_shot(photo: Bytes, rng: np.random.Generator) -> Bytes:
    top, bottom, left, right = (rng.uniform(0, 0.02, 4) * np.repeat(photo.shape[:2], 2)).astype(int)
    framed = photo[top : len(photo) - bottom, left : photo.shape[1] - right]
    exposed = framed * 2 ** (rng.choice([-1, 1]) / 30 / 2.2) + rng.normal(0, 1, framed.shape)
    return to_bytes(exposed / 255)


def larger(photo: Bytes) -> Bytes:
    return cv2.resize(photo, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)


def taste(client: rehue.Client, setup: Setup, others: Sequence[Path], *, draws: int) -> Table:
    unseen = [setup.data / "enhance/high" / name for name, kind in held_out().items() if kind == "good"]
    groups = np.random.default_rng(0).permutation(len(unseen))[: draws * FAVORITES].reshape(draws, FAVORITES)

    def distance(style: str | None, targets: list[Bytes]) -> float:
        results = (client.enhance(path, style=style).preview(SIDE) for path in others)
        return float(np.mean([color_difference(*pair) for pair in zip(results, targets, strict=True)]))

    rows: list[Row] = []
    for name, look in LOOKS.items():
        targets, styled = [look(small(path)) for path in others], []
        for group in groups:
            client.styles.train(name, [encode_pixels(look(small(unseen[index])), "jpeg") for index in group])
            styled.append(distance(name, targets))
        default = distance(None, targets)
        closed = 100 * (1 - np.array(styled) / default)
        rows.append([name, default, float(np.mean(styled)), float(closed.mean()), float(closed.min())])
    return Table(
        "Taste",
        f"A style is trained on {FAVORITES} photos in a made-up look, which the shipped model never saw. Then "
        f"{len(others)} others are enhanced, and compared with themselves in that look. Sets of favorites: {draws}.",
        ["Look", "ΔE00, default", "ΔE00, `--style`", "Closed, %", "With the worst set, %"],
        rows,
    )


def held_out() -> dict[str, str]:
    """Return the kind of each photo of enhance/high that the shipped model was not trained on, by name."""
    rows = csv.DictReader(Path(__file__).with_name("held_out.csv").read_text().splitlines())
    return {row["file"]: row["kind"] for row in rows}
