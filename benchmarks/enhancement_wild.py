"""`enhance` on real faults: the groups of wild/enhance, beside auto-levels and gray world."""

import csv
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

import rehue
from benchmarks.enhancement_figures import SIDE, color_difference, psnr, small
from benchmarks.harness import Setup, Table
from rehue_shared.arrays import Bytes
from rehue_shared.color import angle_between, largest_channel, to_floats

_FOLDER = "wild/enhance"
_LIT = (40, 250)  # a target's largest channel; outside this, a pixel's color is noise or clipped
_SPOT = 4  # pixels on each side of a gray spot


def real_faults(client: rehue.Client, setup: Setup, peers: Mapping[str, Callable[[Path], Bytes]]) -> Table:
    spots = read_spots(setup)

    def target(path: Path) -> Bytes:
        return small(next((setup.data / _FOLDER / "targets" / path.parent.name).glob(f"{path.stem}.*")))

    figures: dict[str, tuple[str, Callable[[Bytes, Path], float]]] = {
        "fivek": ("FiveK PSNR", lambda result, path: psnr(result, target(path))),
        "dark": ("Dark PSNR", lambda result, path: psnr(result, target(path))),
        "lamplight": ("Lamplight, °", lambda result, path: mean_angle(result, target(path))),
        "daylight": ("Daylight, °", lambda result, path: mean_angle(result, target(path))),
        "casts": ("Casts, °", lambda result, path: spot_angle(result, spots[path.stem])),
        "keep": ("Keep ΔE00", lambda result, path: color_difference(result, small(path))),
    }
    photos = {group: setup.sample(f"{_FOLDER}/photos/{group}", 4) for group in figures}
    tools = dict(peers)
    tools["rehue `auto`"] = lambda path: client.enhance(path).preview(SIDE)
    rows: list[list[str | int | float]] = [[name] for name in tools]
    for group, (_, figure) in figures.items():
        for row, tool in zip(rows, tools.values(), strict=True):
            row.append(float(np.mean([figure(tool(path), path) for path in photos[group]])))

    picked = [(path, spots[path.stem]) for path in photos["casts"]]
    worst = max(spot_angle(client.enhance(path, gray=spot).preview(SIDE), spot) for path, spot in picked)
    counts = {group: len(paths) for group, paths in photos.items()}
    return Table(
        "Real faults",
        f"Means over {counts['fivek']} FiveK originals drawn at random and {counts['dark']} nearly black rooms, "
        f"against their retouched or well exposed versions, in dB; {counts['lamplight']} raw photos in lamplight and "
        f"{counts['daylight']} in daylight, as the angle between each color and that under the measured light; "
        f"{counts['casts']} camera JPEGs with a cast, as the angle of a model-labelled gray spot from gray; and "
        f"{counts['keep']} finished nights, sunsets and portraits, against themselves. With `--gray` on each spot, the "
        f"worst is left at {worst:.1f}°.",
        ["Method", *(title for title, _ in figures.values())],
        rows,
    )


def read_spots(setup: Setup) -> dict[str, tuple[float, float]]:
    rows = csv.DictReader((setup.data / _FOLDER / "grays.csv").read_text().splitlines())
    return {row["photo"]: (float(row["x"]), float(row["y"])) for row in rows}


def mean_angle(result: Bytes, target: Bytes) -> float:
    lit = (largest_channel(target) > _LIT[0]) & (largest_channel(target) < _LIT[1])
    return float(angle_between(to_floats(result[lit]), to_floats(target[lit])).mean())


def spot_angle(result: Bytes, spot: tuple[float, float]) -> float:
    x, y = np.multiply(spot, result.shape[1::-1]).astype(int)
    color = result[y - _SPOT : y + _SPOT + 1, x - _SPOT : x + _SPOT + 1].mean(axis=(0, 1))
    return float(angle_between(color, np.ones(3)))
