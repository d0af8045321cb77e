"""The shipped model: a network, and the cores of the good photos that it learned from."""

import io
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from rehue_server.ranking.auto.network import Network
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.errors import StorageError

VERSION = 1
MODEL_FILE = files("rehue_server.ranking.auto") / "model.npz"


@dataclass(frozen=True)
class Model:
    """What `auto` knows of good photos."""

    network: Network
    cores: Bytes
    """(photos, 214, 3): the colors of each good photo's core."""
    features: Floats
    """(photos, features): the same as the network reads them, standardized. Stored to spare a cold start the work."""

    def to_bytes(self) -> bytes:
        """Return named arrays in NumPy's .npz format. Half precision is ample for all but the standardization."""
        network = self.network
        halved = {f"weights{index}": weights for index, weights in enumerate(network.weights)}
        halved |= {f"biases{index}": biases for index, biases in enumerate(network.biases)}
        halved["features"] = self.features
        arrays = {name: array.astype(np.float16) for name, array in halved.items()}
        arrays |= {"center": network.center, "spread": network.spread, "cores": self.cores}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, version=VERSION, layers=len(network.weights), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            if (version := int(arrays["version"])) != VERSION:
                raise StorageError(f"The model has version {version}, and this release reads {VERSION}. Reinstall.")
            weights, biases = (
                [arrays[f"{name}{index}"].astype(np.float32) for index in range(arrays["layers"])]
                for name in ("weights", "biases")
            )
            network = Network(arrays["center"], arrays["spread"], weights, biases)
            return cls(network, arrays["cores"], arrays["features"].astype(np.float32))


@cache
def default_model() -> Model:
    return Model.from_bytes(MODEL_FILE.read_bytes())
