"""The shipped model: two networks, and the cores of the good photos that they learned from."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rehue_server.enhance.auto.network import Network
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.errors import StorageError

VERSION = 1
MODEL_FILE = files("rehue_server.enhance.auto") / "model.npz"


@dataclass(frozen=True)
class Model:
    """What `auto` knows of good photos."""

    network: Network
    sliders: Network
    """Guesses from one photo how far an editor's sliders were moved. Only the mean of many guesses is of use."""
    cores: Bytes
    """(photos, 214, 3): the colors of each good photo's core."""
    features: Floats
    """(photos, features): the same as `network` reads them, standardized. Stored to spare a cold start the work."""

    def to_bytes(self) -> bytes:
        """Return named arrays in NumPy's .npz format. Half precision is ample for all but the standardization."""
        arrays = _stored(self.network, "network") | _stored(self.sliders, "sliders")
        arrays |= {"cores": self.cores, "features": self.features.astype(np.float16)}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, version=VERSION, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            if (version := int(arrays["version"])) != VERSION:
                raise StorageError(f"The model has version {version}, and this release reads {VERSION}. Reinstall.")
            network, sliders = _restored(arrays, "network"), _restored(arrays, "sliders")
            return cls(network, sliders, arrays["cores"], arrays["features"].astype(np.float32))


def _stored(network: Network, name: str) -> dict[str, NDArray[Any]]:
    arrays = {"layers": np.array(len(network.weights)), "center": network.center, "spread": network.spread}
    for kind, layers in (("weights", network.weights), ("biases", network.biases)):
        arrays |= {f"{kind}{index}": layer.astype(np.float16) for index, layer in enumerate(layers)}
    return {f"{name}/{key}": array for key, array in arrays.items()}


def _restored(arrays: Mapping[str, NDArray[Any]], name: str) -> Network:
    weights, biases = (
        [arrays[f"{name}/{kind}{index}"].astype(np.float32) for index in range(arrays[f"{name}/layers"])]
        for kind in ("weights", "biases")
    )
    return Network(arrays[f"{name}/center"], arrays[f"{name}/spread"], weights, biases)


@cache
def default_model() -> Model:
    return Model.from_bytes(MODEL_FILE.read_bytes())
