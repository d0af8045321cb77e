"""Train the network that recognizes looks, on groups of good photos under one random edit."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator

from rehue_server.enhance.auto.features import extract_features
from rehue_server.enhance.auto.look import IN_LOOK, LOOK_CONTROLS, LOOK_STRIDES, LookReader, with_tinted_white
from rehue_shared.adjustment.controls import CONTROLS, adjust
from rehue_shared.adjustment.fitting import differences_from, solve
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import to_bytes, to_floats
from rehue_shared.images import Preview
from rehue_shared.signature.core import CORE_BYTES, measure_core
from training.auto.edits import random_edit
from training.auto.learning import Schedule, Tensor, fit_network, read_cores
from training.auto.photos import Photos, random_crop

GROUP = 8  # photos under one look; the loss is on their mean guess, so that the guesses are not shrunk toward none
SCHEDULE = Schedule(steps=2500, batch=32, width=96, depth=1, rate=2e-3, decay=0.5, noise=0.6)
_SOURCES = {"high": 0.7, "everyday": 0.3}
_COLORS = 256


@dataclass(frozen=True)
class Looks:
    """n groups of photos."""

    cores: Bytes
    """(n, GROUP, CORE_BYTES)."""
    strides: Floats
    """(n, 7): each group's look."""


def typical_colors(photos: Photos, rng: Generator) -> Floats:
    """Return (256, 3): random pixels of the good photos."""
    pixels = np.vstack([photo[::16, ::16].reshape(-1, 3) for photo in photos.previews["high"]])
    return to_floats(rng.choice(pixels, _COLORS))


def make_looks(photos: Photos, colors: Floats, count: int, rng: Generator, *, whole: bool) -> Looks:
    """Draw groups. Each look is what the controls can make of its edit, judged on `colors`.

    Small crops are quick and varied. But they seem brighter and harder than the `whole` photos that favorites are.
    """
    cores, strides = [], []
    for _ in range(count):
        edit = random_edit(rng)
        strides.append(_nearest_look(colors, edit(colors[None])[0]))
        sources = [photos.previews[name] for name in rng.choice(list(_SOURCES), GROUP, p=list(_SOURCES.values()))]
        drawn = (some[rng.integers(len(some))] for some in sources)
        views = drawn if whole else (random_crop(photo, rng, least=0.7) for photo in drawn)
        cores.append([list(measure_core(Preview(to_bytes(edit(to_floats(view))))).to_bytes()) for view in views])
    return Looks(np.array(cores, np.uint8), np.array(strides, np.float32))


def _nearest_look(colors: Floats, edited: Floats) -> Floats:
    differences = differences_from(edited)
    rest = np.zeros(len(CONTROLS))
    settings = solve(lambda tries: differences(adjust(colors, with_tinted_white(tries))), rest, LOOK_CONTROLS)
    strides: Floats = (settings / LOOK_STRIDES)[IN_LOOK]
    return strides


def learn_looks(training: Looks, validation: Looks, schedule: Schedule, seed: int) -> LookReader:
    """Train the network, and measure how its guesses behave on photos that it never saw."""
    wanted = torch.from_numpy(training.strides)

    def loss(indices: Tensor, outputs: Tensor) -> Tensor:
        return (outputs.unflatten(0, (-1, GROUP)).mean(dim=1) - wanted[indices]).square().mean()

    network = fit_network(read_cores(training.cores, extract_features), len(LOOK_CONTROLS), loss, schedule, seed)
    guesses = network(read_cores(validation.cores.reshape(-1, CORE_BYTES), extract_features))
    causes = np.column_stack([validation.strides, np.ones(len(validation.strides))]).repeat(GROUP, axis=0)
    effects = np.linalg.lstsq(causes, guesses)[0]
    return LookReader(network, effects[-1], effects[:-1], np.cov((guesses - causes @ effects).T))
