"""Train the shipped model of `auto`: python -m training.auto DATA"""

import argparse
import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator

from rehue_server.enhance.auto.features import extract_features
from rehue_server.enhance.auto.model import MODEL_FILE, Model
from rehue_server.enhance.auto.network import Network
from rehue_shared.arrays import Floats
from training.auto import looks
from training.auto.examples import GOOD, KINDS, SPOILED, Examples, Maker
from training.auto.learning import Schedule, Weights, learn_mending, read_cores
from training.auto.photos import Photos, read_photos
from training.auto.validation import validate

CHUNK = 1000  # examples; each takes about 4 ms
MEMBERS = 4  # networks that are averaged; more err a little less, and make the model's file larger
MENDED = 11_000  # pictures that the pilot mends; more make a second pass do less, and the first more timid
LOOKS = 3000
PILOT = Schedule(steps=2000)
_TRAINING, _VALIDATION, _MENDED, _LOOKS = range(4)  # random streams
_Arrays = Mapping[str, Any]


@dataclass(frozen=True)
class Run:
    """One training."""

    training: Photos
    validation: Photos
    seed: int
    scale: float = 1
    """The share of the examples and steps, for a trial."""
    cache: Path | None = None
    """Keeps what each stage made, so that an interrupted run goes on from there."""

    def train(self) -> tuple[Model, str]:
        """Return the model, and its figures on the validation photos."""
        maker = Maker(self.training)
        counts = GOOD | SPOILED
        chunks = [self._examples(maker, _TRAINING, kind, number) for kind in counts for number in range(counts[kind])]
        (pilot,) = self._networks("pilot", chunks, PILOT, 1)
        mended = self._kept("mended", lambda: vars(maker.mended(pilot, self._scaled(MENDED), self._rng(_MENDED))))
        mending = self._networks("mending", [*chunks, Examples(**mended)], Schedule(), MEMBERS)

        colors = looks.typical_colors(self.training, self._rng(_LOOKS))
        taught = self._looks(self.training, colors, LOOKS, _TRAINING)
        unseen = self._looks(self.validation, colors, LOOKS // 5, _VALIDATION)
        reader = looks.learn_looks(taught, unseen, self._shortened(looks.SCHEDULE), self.seed)
        maker = Maker(self.validation)
        figures = validate(mending, Examples.joined([self._examples(maker, _VALIDATION, kind, 0) for kind in counts]))
        return Model(mending, reader, colors), figures

    def _examples(self, maker: Maker, side: int, kind: str, number: int) -> Examples:
        count, rng = self._scaled(CHUNK), self._rng(side, KINDS.index(kind), number)
        name = f"examples-{side}-{kind}-{number}"
        return Examples(**self._kept(name, lambda: vars(maker.examples(kind, count, rng))))

    def _networks(self, name: str, parts: list[Examples], schedule: Schedule, count: int) -> list[Network]:
        examples = Examples.joined(parts)
        features = read_cores(examples.cores, extract_features)

        def learn(member: int) -> _Arrays:
            seed = MEMBERS * self.seed + member
            return learn_mending(examples, features, self._shortened(schedule), Weights(), seed).to_arrays()

        return [Network.from_arrays(self._kept(f"{name}-{member}", partial(learn, member))) for member in range(count)]

    def _looks(self, photos: Photos, colors: Floats, count: int, side: int) -> looks.Looks:
        count, rng = self._scaled(count), self._rng(_LOOKS, side + 1)
        draw = partial(looks.make_looks, photos, colors, count, rng, whole=side == _VALIDATION)
        return looks.Looks(**self._kept(f"looks-{side}", lambda: vars(draw())))

    def _kept(self, name: str, make: Callable[[], _Arrays]) -> _Arrays:
        if self.cache is None:
            return make()
        file = self.cache / f"seed-{self.seed}-scale-{self.scale:g}-{name}.npz"
        if not file.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            np.savez(unfinished := file.with_suffix(".partial.npz"), **make())
            unfinished.replace(file)
        with np.load(file) as arrays:
            return dict(arrays)

    def _rng(self, *stream: int) -> Generator:
        return np.random.default_rng([self.seed, *stream])

    def _scaled(self, count: int) -> int:
        return max(round(count * self.scale), 10)

    def _shortened(self, schedule: Schedule) -> Schedule:
        return replace(schedule, steps=self._scaled(schedule.steps))


def main() -> None:
    """Train, write the model's file, and print its figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds enhance/high and wild/train")
    parser.add_argument("--hold-out", type=Path, help="a CSV file whose column 'file' names photos not to train on")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="the share of the examples and steps, for a trial")
    parser.add_argument("--cache", type=Path, help="a folder to resume from; empty it when the code changes")
    parser.add_argument("--output", type=Path, default=MODEL_FILE)
    options = parser.parse_args()
    # One thread gives the same sums on every run, and arrays this small gain little from more.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    rows = csv.DictReader(options.hold_out.read_text().splitlines() if options.hold_out else [])
    photos = read_photos(options.data, {row["file"] for row in rows})
    model, figures = Run(*photos, options.seed, options.scale, options.cache).train()
    options.output.write_bytes(model.to_bytes())
    print(f"{figures}\nWrote {options.output}.")


if __name__ == "__main__":
    main()
