"""`enhance` beside one-click tools; then the default's restraint, steadiness and styles."""

import csv
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

import rehue
from benchmarks.enhancement_figures import (
    SIDE,
    clipped,
    color_difference,
    gray_world,
    imagemagick,
    psnr,
    rawtherapee,
    small,
    stretch,
)
from benchmarks.enhancement_wild import real_faults
from benchmarks.harness import Plot, Setup, Table
from benchmarks.looks import LOOKS
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Method
from rehue_shared.color import to_bytes, to_floats, to_linear, to_srgb
from rehue_shared.images import encode_pixels

Row = list[str | int | float]
TARGETS = {"fivek-input": "fivek-expert", "faulty": "good", "good": "good"}
FAVORITES = 20
SCANS = ("page.png", "text.png")  # among scikit-image's samples
PEERS: dict[str, Callable[[Path], Bytes]] = {
    "Nothing": small,
    "Auto-levels, 0.5% at each end": stretch,
    "Gray world": gray_world,
    "ImageMagick `-normalize`": partial(imagemagick, "-normalize"),
    "ImageMagick `-auto-level`": partial(imagemagick, "-auto-level"),
}
if shutil.which("rawtherapee-cli"):
    PEERS["RawTherapee's auto levels"] = rawtherapee
WHITE = (255, 255, 255)
TWINS: dict[str, Callable[[Bytes], Bytes]] = {
    "Crop": lambda photo: photo[len(photo) * 7 // 100 :, photo.shape[1] * 7 // 100 :],
    "Patch": lambda photo: cv2.rectangle(photo.copy(), (9, 9, photo.shape[1] // 6, len(photo) // 6), WHITE, -1),
    "Border": lambda photo: cv2.copyMakeBorder(photo, *[len(photo) // 16] * 4, cv2.BORDER_CONSTANT, value=WHITE),
    "Size": lambda photo: cv2.resize(photo, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC),
}


def run(setup: Setup) -> list[Table | Plot]:
    photos = {folder: setup.sample(f"enhance/{folder}", 6) for folder in [*TARGETS, "low"]}
    with tempfile.TemporaryDirectory() as data, rehue.Client(data=data) as client:
        return [
            real_faults(client, setup, PEERS),
            quality(client, setup, photos),
            restraint(client, setup),
            steadiness(client, photos),
            styles(client, setup, photos["good"][::2], draws=3 if setup.full else 1),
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
        "Mean ΔE00 done to pictures that need nothing. None was trained on, but they are among the photos on which "
        "the model was chosen. The kinds are model-labelled.",
        ["Kind", "Pictures", "Auto-levels", "rehue `auto`", "Returned `unchanged`"],
        [
            [kind, len(some), *np.mean(some, axis=0)[:2].tolist(), sum(unchanged for *_, unchanged in some)]
            for kind, some in scores.items()
        ],
    )


def steadiness(client: rehue.Client, photos: dict[str, list[Path]]) -> Table:
    def moves(path: Path) -> list[float]:
        photo = small(path)
        result = client.enhance(photo).image
        dimmed = to_bytes(to_srgb(0.95 * to_linear(to_floats(photo))))
        recipes = [client.enhance(twin(photo)).recipe for twin in TWINS.values()]
        as_twins = [rehue.apply(recipe, photo).image if recipe else photo for recipe in recipes]
        others = [client.enhance(result).image, client.enhance(dimmed).image, *as_twins]
        return [color_difference(result, other) for other in others]

    scores = {f"`{folder}`": [moves(path) for path in paths] for folder, paths in photos.items()}
    scores["all"] = [score for some in scores.values() for score in some]
    return Table(
        "Steadiness",
        "ΔE00 from `auto`'s result, at the 90th percentile. First: the result enhanced once more, and the result "
        "for the photo with 5% less light. Then: the photo under the adjustment of a copy that lost 7% of its width "
        "and height, has a white patch over 3% of it, has a white border, or is three times as long.",
        ["Photos", "Number", "Second pass", "Less light", *TWINS],
        [[name, len(some), *np.percentile(some, 90, axis=0).tolist()] for name, some in scores.items()],
    )


def styles(client: rehue.Client, setup: Setup, others: Sequence[Path], *, draws: int) -> Table:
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
        "Styles",
        f"A style is trained on {FAVORITES} photos in a made-up look, which the shipped model never saw. Then "
        f"{len(others)} others are enhanced, and compared with themselves in that look. Sets of favorites: {draws}.",
        ["Look", "ΔE00, default", "ΔE00, `--style`", "Closed, %", "With the worst set, %"],
        rows,
    )


def held_out() -> dict[str, str]:
    """Return the kind of each photo of enhance/high that the shipped model was not trained on, by name."""
    rows = csv.DictReader(Path(__file__).with_name("held_out.csv").read_text().splitlines())
    return {row["file"]: row["kind"] for row in rows}
