"""Fit the networks by gradient descent."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rehue_server.enhance.auto.features import describe
from rehue_server.enhance.auto.network import Network, interpret
from rehue_server.enhance.auto.rules import directions
from rehue_shared.adjustment.controls import STRIDES, adjust_with_slopes
from rehue_shared.arrays import Bytes, Floats, Integers, Mask
from rehue_shared.color import to_floats
from training.auto.examples import Examples


@dataclass(frozen=True)
class Schedule:
    """How to train. The defaults made the shipped model."""

    steps: int = 4000
    """More would fit the training photos better, and others worse."""
    hidden: tuple[int, ...] = (192, 96)
    faulty_a_step: int = 128
    good_a_step: int = 64
    probes_a_step: int = 12
    rate: float = 0.003
    """AdamW's highest learning rate. It falls to zero in a straight line."""
    decay: float = 0.6
    noise: float = 0.1
    """Added to the features, in standard deviations: more trades precision for robustness."""
    exact: float = 1.5e-4
    """A mean squared error (38 dB) under which being closer earns little."""
    caution: float = 5
    """What a proposal pays for moving a good photo, by root mean square. More mends less."""
    harm: float = 20
    """The same for the fault score: how much mending, in log error, makes up for that move."""
    ridge: float = 0.001
    """Against settings that cancel each other, by squared stride."""


class _Lessons(NamedTuple):
    features: Floats
    directions: Floats
    probes: Bytes
    targets: Bytes
    faulty: Mask

    def pick(self, rows: Integers) -> "_Lessons":
        return _Lessons._make(field[rows] for field in self)


def learn_network(good: Examples, faulty: Examples, rng: Generator, schedule: Schedule) -> Network:
    """Train the main network on the error of the adjusted pixels, not on the error of the settings."""
    lessons = _prepare(good, faulty)
    network = _untrained(lessons.features, (*schedule.hidden, lessons.directions.shape[1] + 1), rng)
    descend = _adamw([*network.weights, *network.biases], schedule)
    for step in range(schedule.steps):
        good_rows = rng.integers(len(good.colors), size=schedule.good_a_step)
        faulty_rows = rng.integers(len(good.colors), len(lessons.features), size=schedule.faulty_a_step)
        batch = lessons.pick(np.concatenate([good_rows, faulty_rows]))
        layers = _read_noisily(network, batch.features, rng, schedule)
        descend(step, _backpropagate(network, layers, _output_gradient(layers[-1], batch, rng, schedule)))
    return network


def learn_sliders(colors: Bytes, sizes: Floats, rng: Generator, schedule: Schedule) -> Network:
    """Train a network to tell, from cores' colors (n, 214, 3), how far each slider was moved (n, sliders)."""
    features = _read_all(describe, colors)
    network = _untrained(features, (*schedule.hidden, sizes.shape[1]), rng)
    descend = _adamw([*network.weights, *network.biases], schedule)
    for step in range(schedule.steps):
        rows = rng.integers(len(colors), size=schedule.faulty_a_step + schedule.good_a_step)
        layers = _read_noisily(network, features[rows], rng, schedule)
        descend(step, _backpropagate(network, layers, (layers[-1] - sizes[rows]) / len(rows)))
    return network


def _prepare(good: Examples, faulty: Examples) -> _Lessons:
    colors, probes, targets = (np.concatenate(pair) for pair in zip(good, faulty, strict=True))
    features, ways = _read_all(describe, colors), _read_all(directions, colors)
    return _Lessons(features, ways, probes, targets, np.arange(len(colors)) >= len(good.colors))


def _read_all(read: Callable[[Floats], Floats], colors: Bytes) -> Floats:
    chunks = np.array_split(colors, len(colors) // 256 + 1)  # that fit the cache
    return np.concatenate([read(to_floats(chunk)) for chunk in chunks])


def _untrained(features: Floats, widths: tuple[int, ...], rng: Generator) -> Network:
    sizes = [features.shape[1], *widths]
    weights = [rng.standard_normal(shape, np.float32) * (2 / shape[0]) ** 0.5 for shape in pairwise(sizes)]
    weights[-1] *= 0.05  # so that it starts out changing little
    biases = [np.zeros(size, np.float32) for size in sizes[1:]]
    return Network(features.mean(axis=0), features.std(axis=0) + 1e-3, weights, biases)


def _read_noisily(network: Network, features: Floats, rng: Generator, schedule: Schedule) -> list[Floats]:
    noise = schedule.noise * rng.standard_normal(features.shape, np.float32)
    return network.activations(network.standardize(features) + noise)


def _output_gradient(output: Floats, batch: _Lessons, rng: Generator, schedule: Schedule) -> Floats:
    """Differentiate the loss. A faulty photo costs the log of its error, as PSNR does; a good one its plain error."""
    settings, scores = interpret(output, batch.directions)
    chosen = rng.permutation(batch.probes.shape[1])[: schedule.probes_a_step]
    probes, targets = to_floats(batch.probes[:, chosen]), to_floats(batch.targets[:, chosen])
    adjusted, slopes = adjust_with_slopes(probes, settings)
    before, after = (((colors - targets) ** 2).mean(axis=(1, 2)) for colors in (probes, adjusted))
    moved = np.sqrt(after + 1e-5)
    balance = schedule.faulty_a_step / schedule.good_a_step

    by_error = np.where(batch.faulty, 1 / (after + schedule.exact), balance * schedule.caution / (2 * moved))
    by_stride = np.einsum("ncpk,npk->nc", slopes, adjusted - targets) * (2 * by_error / probes[0].size)[:, None]
    by_stride += 2 * schedule.ridge * settings / STRIDES
    by_direction = (batch.directions @ (by_stride / STRIDES)[..., None])[..., 0]

    gain = np.where(batch.faulty, np.log((before + schedule.exact) / (after + schedule.exact)), -schedule.harm * moved)
    stake = (np.abs(gain) + 0.1) * np.where(batch.faulty, 1, balance) * 0.6
    by_score = stake * ((1 + np.tanh(scores / 2)) / 2 - (gain > 0))
    return np.column_stack([by_direction, by_score]).astype(np.float32) / len(output)


def _backpropagate(network: Network, layers: list[Floats], gradient: Floats) -> list[Floats]:
    """Return the gradients of the weights, then of the biases."""
    gradients = [gradient]
    for weights, inputs in zip(network.weights[:0:-1], layers[-2:0:-1], strict=True):
        gradients.insert(0, (gradients[0] @ weights.T) * (inputs > 0))
    by_weights = [inputs.T @ gradient for inputs, gradient in zip(layers[:-1], gradients, strict=True)]
    return by_weights + [gradient.sum(axis=0) for gradient in gradients]


def _adamw(parameters: list[Floats], schedule: Schedule) -> Callable[[int, list[Floats]], None]:
    """Return a function that takes a step's number and its gradients, and updates the parameters in place."""
    means, squares = ([np.zeros_like(parameter) for parameter in parameters] for _ in range(2))

    def descend(step: int, gradients: list[Floats]) -> None:
        rate = schedule.rate * min((step + 1) / 100, 1 - step / schedule.steps)
        for parameter, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            parameter *= 1 - rate * schedule.decay * (parameter.ndim > 1)
            parameter -= rate * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-8)

    return descend
