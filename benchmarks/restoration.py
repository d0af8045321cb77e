"""The restoration paper's Table I on real photos: every model through the real client, beside the peers."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from color_matcher import ColorMatcher
from skimage.exposure import match_histograms

from benchmarks.color_figures import PlacedObject, mark_kept
from benchmarks.harness import Plot, Setup, Table
from rehue import Client, Result
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Model
from rehue_shared.color import to_bytes, to_floats
from rehue_shared.images import open_image

PHOTO_SIDE, REFERENCE_SIDE = 1024, 500
MODELS = (Model.LINEAR, Model.PIECEWISE, Model.GLOBAL, Model.LIGHT)
COLOR = {
    "nmse": "NMSE",
    "delta_e": "ΔE00",
    "worse": "Made worse",
    "marks_kept": "Marks kept",
    "detail": "Detail",
    "background_detail": "Detail around",
    "background_clipped": "Clipped around",
}

Tally = dict[str, dict[str, list[float]]]
"""Each photo's figure, by method and by the figure's name."""


def run(setup: Setup) -> list[Table | Plot]:
    """Restore photos, marked photos and strangers with each model."""
    folder = setup.data / "restore"
    with (folder / "truth.csv").open(newline="") as file:
        truths = {row["photo"]: row for row in csv.DictReader(file)}
    tally: Tally = defaultdict(lambda: defaultdict(list))
    photos, strangers = setup.sample("restore/photos", 16), setup.sample("restore/strangers", 4)
    with Client(data=setup.library()) as client:
        for path in photos:
            _measure(client, path, truths[path.stem], tally)
        for path in strangers:
            for model in MODELS:
                tally[model]["accepted"].append(client.restore(path, model=model).reference is not None)
    return [_color_table(tally), _matching_table(tally, len(photos), len(strangers))]


def _measure(client: Client, path: Path, truth: dict[str, str], tally: Tally) -> None:
    def note(method: str, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            tally[method][name].append(value)

    folder = path.parent.parent
    placed = _placed(path, truth) if truth["box"] else None
    if placed:
        note("Unprocessed", placed.object_figures(placed.before))
        note("color-matcher MKL, whole photo", placed.figures(_mkl(placed.photo, placed.reference)))
        for name, peer in (("scikit-image histograms", _histograms), ("color-matcher MKL", _mkl)):
            note(f"{name}, given the aligned object", placed.object_figures(peer(placed.before, placed.reference)))
    for model in MODELS:
        result = client.restore(path, model=model)
        right = Path(result.reference or "").stem == truth["reference"]
        wrong = result.reference is not None and not right
        note(model, {"right": right, "wrong": wrong, "up": result.traffic.bytes_up, "down": result.traffic.bytes_down})
        if right and placed:
            note(model, placed.figures(result.preview(PHOTO_SIDE)))
        if right and truth["mark"]:
            marked = client.restore(folder / "marked" / f"{path.stem}_marked.jpg", model=model)
            note(model, {"marks_kept": _mark_kept(result, marked, truth["mark"])})


def _placed(path: Path, truth: dict[str, str]) -> PlacedObject:
    whole = open_image(path.parent.parent / "references" / f"{truth['reference']}.jpg").preview(REFERENCE_SIDE).pixels
    left, top, right, bottom = np.rint(np.array(truth["box"].split(), float) * (whole.shape[1::-1] * 2)).astype(int)
    corners = np.array(truth["corners"].split(), float).reshape(4, 2)
    return PlacedObject.of(open_image(path).preview(PHOTO_SIDE).pixels, corners, whole[top:bottom, left:right])


def _mark_kept(plain: Result, marked: Result, spot: str) -> float:
    if marked.reference is None:
        return 0.0
    photos = plain.source.preview(PHOTO_SIDE).pixels, marked.source.preview(PHOTO_SIDE).pixels
    return mark_kept(photos, (plain.preview(PHOTO_SIDE), marked.preview(PHOTO_SIDE)), tuple(map(int, spot.split())))


def _mkl(photo: Bytes, reference: Bytes) -> Bytes:
    return to_bytes(ColorMatcher().transfer(src=to_floats(photo), ref=to_floats(reference), method="mkl").real)


def _histograms(photo: Bytes, reference: Bytes) -> Bytes:
    return np.asarray(match_histograms(photo, reference, channel_axis=2), np.uint8)


def _color_table(tally: Tally) -> Table:
    methods = [*(method for method in tally if method not in MODELS), *MODELS]
    return Table(
        "Restoring: color",
        f"Means over the {len(tally['Unprocessed']['nmse'])} photos whose object's true place is known, and for rehue "
        "over those that it matched. NMSE is the squared error against the reference, over that of the photo, on the "
        "head-on object without its blown highlights; real stickers and thumbs count as error. The paper reports 0.330 "
        "(linear) and 0.327 (piecewise) on its own photos. Marks kept is the share of a made-up sticker's or stain's "
        f"ΔE00 that is left, on {len(tally[Model.LIGHT]['marks_kept'])} photos. Detail is the correlation of fine "
        "texture with the photo's. The peers are handed the right reference.",
        ["Method", *COLOR.values()],
        [
            [_label(method), *(_mean(tally[method][name]) if tally[method][name] else "" for name in COLOR)]
            for method in methods
        ],
    )


def _matching_table(tally: Tally, photos: int, strangers: int) -> Table:
    return Table(
        "Restoring: matches and bytes for each model",
        f"{photos} photos of known objects and {strangers} of strangers. Bytes are the mean bodies for a known object.",
        ["Model", "Right reference", "Wrong", "Strangers accepted", "Bytes up", "Bytes down"],
        [
            [
                _label(model),
                _mean(tally[model]["right"]),
                *(int(sum(tally[model][name])) for name in ("wrong", "accepted")),
                *(round(_mean(tally[model][name])) for name in ("up", "down")),
            ]
            for model in MODELS
        ],
    )


def _label(method: str) -> str:
    return f"rehue `--model {method}`" if method in MODELS else method


def _mean(values: list[float]) -> float:
    return round(float(np.mean(values)), 4)
