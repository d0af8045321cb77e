"""A network that reads a core. The main one tells which settings would mend the photo, and how surely."""

from dataclasses import dataclass

import numpy as np

from rehue_server.enhance.auto.features import describe
from rehue_server.enhance.auto.rules import directions
from rehue_shared.adjustment.controls import bounded
from rehue_shared.arrays import Floats


@dataclass(frozen=True)
class Network:
    """Dense layers with ReLU between them."""

    center: Floats
    """The mean of each feature in training."""
    spread: Floats
    """Its standard deviation."""
    weights: list[Floats]
    biases: list[Floats]

    def standardize(self, features: Floats) -> Floats:
        standardized: Floats = (features - self.center) / self.spread
        return standardized

    def activations(self, standardized: Floats) -> list[Floats]:
        """Return each layer's input, then the output."""
        layers = [standardized]
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            layers.append(np.maximum(layers[-1] @ weights + biases, 0))
        return [*layers, layers[-1] @ self.weights[-1] + self.biases[-1]]

    def outputs(self, features: Floats) -> Floats:
        return self.activations(self.standardize(features))[-1]

    def read(self, colors: Floats) -> tuple[Floats, Floats]:
        """Return the proposed settings (n, 9) and the fault scores (n,) of cores' colors (n, 214, 3)."""
        return interpret(self.outputs(describe(colors)), directions(colors))


def interpret(output: Floats, directions: Floats) -> tuple[Floats, Floats]:
    """Turn the main network's output, a weight for each direction and then the fault score, into settings and scores.

    The fault score is the log-odds that the proposed settings do good, with each outcome weighed by its size.
    """
    return bounded((output[:, None, :-1] @ directions)[:, 0]), output[:, -1]
