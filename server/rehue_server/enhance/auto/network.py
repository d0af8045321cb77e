"""The networks' arithmetic, and what their outputs mean. Training runs the same code on PyTorch's tensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rehue_server.enhance.auto.features import classic_estimates, extract_features
from rehue_shared.adjustment.controls import COLOR_CONTROLS, HIGHEST, LOWEST, STRIDES, Controls
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import Core

FAULTS = ("tone", "cast", "backlight")
"""What a photo may have wrong. Each fault is judged alone, and has its own controls."""
_BACKLIGHT = np.array(Controls(backlight=1), bool)
_CONTROLS_OF_FAULT = np.array([~(COLOR_CONTROLS | _BACKLIGHT), COLOR_CONTROLS, _BACKLIGHT], np.float32)
OUTPUTS = 2 * len(STRIDES) + len(FAULTS)
_LEVELS = np.array(Controls(white_point=1, black_point=1), bool)
_BLACK_TINTS = np.array(Controls(black_red=1, black_blue=1), bool)
_WHITE_TINTS = np.array(Controls(white_red=1, white_blue=1), bool)
PROPOSAL_LIMITS = np.array([LOWEST * ~_LEVELS, HIGHEST], np.float32) * ~_WHITE_TINTS
"""Mending never dims or tints white, or lifts black. Those are looks."""

DOUBT = 1.5  # log-odds; within this of even, a fault is mended in part, so that similar photos end alike
# Added to the log-odds. Real casts and backlight are less clear than made-up ones, so they need less evidence.
_PRESUMPTION = np.array([0, 0.5, 1], np.float32)
# The networks undo all of the shade, which looks flat. A photographer leaves some.
_SHADE_LEFT = np.array(Controls(backlight=0.3), np.float32)
_STRIDES = STRIDES.astype(np.float32)


@dataclass(frozen=True)
class Network:
    """Dense layers with hard swish, of which all but the first and the last are residual."""

    center: Floats
    """The mean of each feature in training."""
    spread: Floats
    """Its standard deviation."""
    layers: Sequence[Floats]
    """Each layer's weights, with its biases as the last row."""

    def __call__(self, features: Floats) -> Floats:
        """Return the outputs (n, outputs) for the features of n cores."""
        outputs: Floats = forward(self.layers, (features - self.center) / self.spread)
        return outputs

    def to_arrays(self, prefix: str = "") -> dict[str, Floats]:
        """Return named arrays. Half precision is ample for the weights."""
        layers = {f"{prefix}layer{index}": layer.astype(np.float16) for index, layer in enumerate(self.layers)}
        return {f"{prefix}center": self.center, f"{prefix}spread": self.spread, **layers}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], prefix: str = "") -> Self:
        layers = [arrays[name].astype(np.float32) for name in arrays if name.startswith(f"{prefix}layer")]
        return cls(arrays[f"{prefix}center"], arrays[f"{prefix}spread"], layers)


def forward(layers: Sequence[Any], standardized: Any) -> Any:
    """Return the outputs (n, outputs) for standardized features (n, features)."""

    def dense(values: Any, layer: Any) -> Any:
        return values @ layer[:-1] + layer[-1]

    def hard_swish(values: Any) -> Any:
        return values * (values / 6 + 0.5).clip(0, 1)

    hidden = hard_swish(dense(standardized, layers[0]))
    for layer in layers[1:-1]:
        hidden = hidden + hard_swish(dense(hidden, layer))
    return dense(hidden, layers[-1])


def interpret(outputs: Any, estimates: Any, xp: Any = np) -> tuple[Any, Any]:
    """Return the settings (n, 15) that would mend each fault if the photo had it, and the log-odds (n, 3) that it has.

    The settings may lie beyond `PROPOSAL_LIMITS`.
    """
    count = len(STRIDES)
    proposal = outputs[:, :count] * xp.asarray(_STRIDES) + (0.5 + outputs[:, count : 2 * count] / 2) * estimates
    return proposal, outputs[:, 2 * count :]


def conviction(odds: Any) -> Any:
    """Return how much of each fault to mend, from 0 to 1, by its log-odds."""
    return (0.5 + odds / (2 * DOUBT)).clip(0, 1)


def diagnose(networks: Sequence[Network], cores: Core) -> tuple[Floats, Floats]:
    """Return the networks' mean proposals (n, 15), within their limits, and the log-odds (n, 3) of each fault."""
    features = extract_features(cores)
    proposals, odds = interpret(np.mean([network(features) for network in networks], axis=0), classic_estimates(cores))
    return proposals.clip(*PROPOSAL_LIMITS) * (1 - _SHADE_LEFT), odds + _PRESUMPTION


def mend(proposals: Any, shares: Any, xp: Any = np) -> Any:
    """Return the settings (..., 15) that mend these shares (..., 3) of each fault."""
    settings = proposals * (shares @ xp.asarray(_CONTROLS_OF_FAULT))
    # No channel's black point goes below zero, where it would tint the blacks.
    floor = -Controls(*xp.moveaxis(settings, -1, 0)).black_point[..., None]
    return xp.where(xp.asarray(_BLACK_TINTS), xp.maximum(settings, floor), settings)


def choose_settings(networks: Sequence[Network], cores: Core) -> Floats:
    """Return the settings (n, 15) that mend each fault as far as the networks believe in it."""
    proposals, odds = diagnose(networks, cores)
    settings: Floats = mend(proposals, conviction(odds))
    return settings
