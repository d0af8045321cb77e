"""Train the shipped model of `auto`: python -m training.auto DATA"""

import argparse
import csv
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from rehue_server.enhance.auto.features import extract_features
from rehue_server.enhance.auto.model import MODEL_FILE, Model
from training.auto import looks
from training.auto.examples import Examples, Maker
from training.auto.learning import Schedule, Weights, learn_mending, read_cores
from training.auto.photos import Photos, read_photos
from training.auto.validation import validate

CHUNKS, CHUNK = 30, 4000  # of examples; each takes about 3 ms
LOOKS = 3000
_TRAINING, _VALIDATION, _LOOKS = range(3)  # random streams


def train_model(
    training: Photos, validation: Photos, *, seed: int, scale: float = 1, cache: Path | None = None
) -> tuple[Model, str]:
    """Return the model, and its figures on the validation photos. `scale` shrinks the whole run, for a trial."""

    def scaled(count: int) -> int:
        return max(round(count * scale), 10)

    def chunk(maker: Maker, *stream: int) -> Examples:
        file = cache and cache / f"{'-'.join(map(str, (seed, *stream, scaled(CHUNK))))}.npz"
        return _kept(file, lambda: maker.examples(scaled(CHUNK), np.random.default_rng([seed, *stream])))

    maker = Maker(training)
    examples = Examples.joined([chunk(maker, _TRAINING, number) for number in range(CHUNKS)])
    schedule = replace(Schedule(), steps=scaled(Schedule.steps))
    mending = learn_mending(examples, read_cores(examples.cores, extract_features), schedule, Weights(), seed)

    rng = np.random.default_rng([seed, _LOOKS])
    colors = looks.typical_colors(training, rng)
    taught = looks.make_looks(training, colors, scaled(LOOKS), rng)
    unseen = looks.make_looks(validation, colors, scaled(LOOKS // 4), rng)
    reader = looks.learn_looks(taught, unseen, replace(looks.SCHEDULE, steps=scaled(looks.SCHEDULE.steps)), seed)
    return Model(mending, reader, colors), validate(mending, chunk(Maker(validation), _VALIDATION, 0))


def _kept(file: Path | None, make: Callable[[], Examples]) -> Examples:
    """Make examples, or read them from the file in which an earlier run kept them."""
    if file and file.exists():
        with np.load(file) as arrays:
            return Examples(**arrays)
    examples = make()
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(partial := file.with_suffix(".partial.npz"), **vars(examples))
        partial.replace(file)
    return examples


def main() -> None:
    """Train, write the model's file, and print its figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds enhance/high and wild/train")
    parser.add_argument("--hold-out", type=Path, help="a CSV file whose column 'file' names photos not to train on")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="the share of the examples and steps, for a trial")
    parser.add_argument("--cache", type=Path, help="keeps the examples for the next run; empty it when they change")
    parser.add_argument("--output", type=Path, default=MODEL_FILE)
    options = parser.parse_args()
    # One thread gives the same sums on every run, and arrays this small gain little from more.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    rows = csv.DictReader(options.hold_out.read_text().splitlines() if options.hold_out else [])
    photos = read_photos(options.data, {row["file"] for row in rows})
    model, figures = train_model(*photos, seed=options.seed, scale=options.scale, cache=options.cache)
    options.output.write_bytes(model.to_bytes())
    print(f"{figures}\nWrote {options.output}.")


if __name__ == "__main__":
    main()
