"""Train the network that mends, through the controls, on what it does to pixels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from rehue_server.enhance.auto.features import classic_estimates
from rehue_server.enhance.auto.network import (
    OUTPUTS,
    PROPOSAL_LIMITS,
    Network,
    conviction,
    forward,
    interpret,
    mend,
)
from rehue_shared.adjustment.controls import STRIDES, adjust_planes
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.signature.core import CORE_BYTES, Core
from training.auto.examples import SAMPLES, Examples

Tensor = Any  # PyTorch is not installed where types are checked

_CHUNK = 500  # cores whose features fit the processor's cache
_SAMPLES_A_STEP = 16  # of an example's pixels; more would steady the loss, and slow each step
_LEAST_SPREAD = 0.03  # keeps a feature that hardly varies from being magnified


@dataclass(frozen=True)
class Schedule:
    """The size of a network, and how it is trained."""

    steps: int = 7000
    batch: int = 128
    width: int = 256
    depth: int = 3
    rate: float = 1.5e-3
    decay: float = 0.3
    noise: float = 0.38
    """Added to the standardized features, so that the network cannot tell the few thousand photos apart."""


@dataclass(frozen=True)
class Weights:
    """What each aim counts in the loss, beside the log of the error that is left in a spoiled picture."""

    precision: float = 0.01
    """Below this, that error counts in proportion. Less rewards an exact answer more, and a hedged one less."""
    urgency: float = 6
    """For that error itself. By its log alone, a badly spoiled picture would be left whenever it might be good."""
    restraint: float = 26
    """For the mean change to a good picture."""
    color: float = 9
    """For the angle, in radians, between the colors of result and target."""
    punch: float = 5
    """For the error in contrast and in colorfulness. The answer that errs least is otherwise a flat and pale one."""
    steadiness: float = 5
    """For the mean difference between the results of twins."""
    clipping: float = 16
    """For the share of pixels newly lost to white or black."""
    verdicts: float = 0.15
    """For the cross-entropy of the faults' odds."""
    plainness: float = 0.001
    """For each squared stride, so that no two controls cancel each other."""
    told: float = 0.25
    """The share of examples whose faults the network is told, which teaches it the readings that it rejects."""


def read_cores(codes: Bytes, reader: Callable[[Core], Floats]) -> Floats:
    """Return what `reader` makes of each of the cores (..., CORE_BYTES)."""
    flat = codes.reshape(-1, CORE_BYTES)
    parts = [reader(Core.from_codes(flat[start : start + _CHUNK])) for start in range(0, len(flat), _CHUNK)]
    return np.concatenate(parts).reshape(*codes.shape[:-1], -1)


def fit_network(
    features: Floats, outputs: int, loss: Callable[[Tensor, Tensor], Tensor], schedule: Schedule, seed: int
) -> Network:
    """Train on groups of features (n, group, features). `loss` gets a batch's indices and its outputs."""
    torch.manual_seed(seed)
    sample = features[:: len(features) // 20_000 + 1].reshape(-1, features.shape[-1])
    center, spread = sample.mean(axis=0), sample.std(axis=0) + _LEAST_SPREAD
    inputs = torch.from_numpy((features - center) / spread)
    layers = _initial_layers([len(center), *[schedule.width] * (schedule.depth + 1), outputs])
    optimizer = torch.optim.AdamW(layers, betas=(0.9, 0.98), weight_decay=schedule.decay, fused=True)
    for step, indices in enumerate(_batches(len(inputs), schedule)):
        optimizer.param_groups[0]["lr"] = schedule.rate * min((step + 1) / 150, 1 - step / schedule.steps)
        batch = inputs[indices]
        batch = batch + schedule.noise * torch.randn(len(batch), 1, len(center))
        optimizer.zero_grad()
        loss(indices, forward(layers, batch.flatten(0, 1))).backward()
        torch.nn.utils.clip_grad_norm_(layers, 1.0)
        optimizer.step()
    return Network(center, spread, [layer.detach().numpy() for layer in layers])


def learn_mending(examples: Examples, features: Floats, schedule: Schedule, weights: Weights, seed: int) -> Network:
    """Train a network that mends, on examples and their features (n, 2, features)."""
    estimates = torch.from_numpy(read_cores(examples.cores, classic_estimates))
    all_pixels, all_faults = torch.from_numpy(examples.pixels), torch.from_numpy(examples.faults).float()
    low, high, strides = map(torch.from_numpy, (*PROPOSAL_LIMITS, STRIDES.astype(np.float32)))

    def loss(indices: Tensor, outputs: Tensor) -> Tensor:
        first = int(torch.randint(SAMPLES // _SAMPLES_A_STEP, ())) * _SAMPLES_A_STEP
        sampled = all_pixels[indices].flatten(0, 1).narrow(2, first, _SAMPLES_A_STEP)
        pixels, targets, masks = (sampled / 255).split(3, dim=1)
        faults = all_faults[indices].repeat_interleave(2, dim=0)
        free, odds = interpret(outputs, estimates[indices].flatten(0, 1), torch)
        proposal = free + (free.clip(low, high) - free).detach()  # a control at its limit still learns
        told = (torch.rand(len(indices), 1) < weights.told).repeat_interleave(2, dim=0)
        settings = mend(proposal, torch.where(told, faults, conviction(odds)), torch)
        results = adjust_planes(pixels, settings, masks, torch)
        sizes = (free / strides).square().sum(dim=1) + 50 * ((free - proposal.detach()) / strides).square().sum(dim=1)
        return (
            _picture_loss(pixels, results, targets, faults.amax(dim=1), weights)
            + weights.verdicts * torch.nn.functional.binary_cross_entropy_with_logits(odds, faults) * faults.shape[1]
            + weights.plainness * sizes.mean()
        )

    return fit_network(features, OUTPUTS, loss, schedule, seed)


def _picture_loss(pixels: Tensor, results: Tensor, targets: Tensor, spoiled: Tensor, weights: Weights) -> Tensor:
    """Compare planes (2n, 3, samples), in which twins are neighbors."""
    shown = results.clip(0, 1)
    errors = shown - targets
    distance = (errors.square().mean(dim=(1, 2)) + 1e-6).sqrt()
    mending = torch.log1p(distance / weights.precision) + weights.urgency * distance
    fidelity = torch.where(spoiled > 0, mending, weights.restraint * distance)

    def directions(colors: Tensor) -> Tensor:
        return (colors + 0.02) * (colors + 0.02).square().sum(dim=1, keepdim=True).rsqrt()

    def punch(colors: Tensor) -> Tensor:
        gray = colors.mean(dim=1, keepdim=True)
        deviations = gray - gray.mean(dim=2, keepdim=True), colors - gray
        return (torch.stack([each.square().mean(dim=(1, 2)) for each in deviations]) + 1e-5).sqrt()

    was, now, wanted = (colors.amax(dim=1) for colors in (pixels, results, targets))
    angles = ((directions(shown) - directions(targets)).square().sum(dim=1) + 1e-6).sqrt() * (5 * wanted).clip(0, 1)
    blown = ((now - 0.95) / 0.04).clip(0, 2) * ((was < 0.92) & (wanted < 0.975))
    crushed = ((0.04 - now) / 0.03).clip(0, 2) * ((was > 0.08) & (wanted > 0.04))
    unsteady = (errors[::2] - errors[1::2]).abs()
    return (
        fidelity.mean()
        + weights.color * angles.mean()
        + weights.punch * (punch(shown) - punch(targets)).abs().sum(dim=0).mean()
        + weights.clipping * (blown + crushed).mean()
        + weights.steadiness * unsteady.mean()
    )


def _initial_layers(sizes: Sequence[int]) -> list[Tensor]:
    layers = [torch.randn(inputs + 1, outputs) * 0.7 / inputs**0.5 for inputs, outputs in pairwise(sizes)]
    layers[-1] *= 0.05
    return [layer.requires_grad_() for layer in layers]


def _batches(count: int, schedule: Schedule) -> Iterator[Tensor]:
    """Go through the examples in a new order each time."""
    order = torch.cat([torch.randperm(count) for _ in range(schedule.steps * schedule.batch // count + 1)])
    yield from order.split(schedule.batch)[: schedule.steps]
