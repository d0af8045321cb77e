"""Train the shipped model of `auto`: python -m training.auto FOLDER"""

import argparse
import csv
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rehue_server.enhance.auto.features import describe
from rehue_server.enhance.auto.model import MODEL_FILE, Model
from rehue_shared.arrays import Bytes
from rehue_shared.color import to_floats
from rehue_shared.images import IMAGE_SUFFIXES, Preview, open_image
from rehue_shared.signature.core import CORE_SIDE, measure_core
from training.auto.examples import make_edited, make_examples
from training.auto.learning import Schedule, learn_network, learn_sliders

VIEWS = 36_000  # each takes about 12 ms; more teach little that a few hundred photos have not


def train_model(photos: Sequence[Bytes], *, seed: int, views: int, schedule: Schedule) -> Model:
    """Learn from good photos, each at most `CORE_SIDE` long."""
    for_examples, for_learning, for_edits, for_sliders = np.random.default_rng(seed).spawn(4)
    network = learn_network(*make_examples(photos, for_examples, views=views), for_learning, schedule)
    # An edit leaves fainter traces than a fault, so a network of the same strength would rather learn the photos.
    restrained = replace(schedule, hidden=(128, 64), decay=1, noise=0.15)
    sliders = learn_sliders(*make_edited(photos, for_edits, views=views), for_sliders, restrained)
    cores = np.array([measure_core(Preview(photo)).colors for photo in photos])
    return Model(network, sliders, cores, network.standardize(describe(to_floats(cores))))


def main() -> None:
    """Train on a folder of good photos, and write the model's file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="good photos")
    parser.add_argument("--hold-out", type=Path, help="a CSV file whose column 'file' names photos to leave out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--views", type=int, default=VIEWS)
    parser.add_argument("--steps", type=int, default=Schedule.steps)
    parser.add_argument("--output", type=Path, default=MODEL_FILE)
    options = parser.parse_args()
    rows = csv.DictReader(options.hold_out.read_text().splitlines() if options.hold_out else [])
    held_out = {row["file"] for row in rows}
    paths = [path for path in sorted(options.folder.iterdir()) if path.suffix.lower() in IMAGE_SUFFIXES]
    photos = [open_image(path).preview(CORE_SIDE).pixels for path in paths if path.name not in held_out]
    if not photos:
        parser.error(f"{options.folder} holds no photos to train on")
    model = train_model(photos, seed=options.seed, views=options.views, schedule=Schedule(steps=options.steps))
    options.output.write_bytes(model.to_bytes())
    print(f"Wrote {options.output} from {len(photos)} photos of {len(paths)}.")


if __name__ == "__main__":
    main()
