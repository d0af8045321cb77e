"""The shipped model: a network that mends, and one that recognizes looks. `python -m training.auto` builds it."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rehue_server.enhance.auto.look import LookReader
from rehue_server.enhance.auto.network import Network
from rehue_shared.arrays import Floats
from rehue_shared.errors import StorageError

VERSION = 2
MODEL_FILE = files("rehue_server.enhance.auto") / "model.npz"


@dataclass(frozen=True)
class Model:
    """What `auto` knows of photos. It holds no picture, and nothing of any single photo."""

    mending: Network
    looks: LookReader
    colors: Floats
    """(n, 3): colors as they occur in good photos, on which one way to make a look is compared with another."""

    def to_bytes(self) -> bytes:
        """Return named arrays in NumPy's .npz format. Half precision is ample for the weights."""
        arrays = _stored(self.mending, "mending") | _stored(self.looks.network, "looks")
        arrays |= {"usual": self.looks.usual, "response": self.looks.response, "covariance": self.looks.covariance}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, version=VERSION, colors=self.colors, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            if (version := int(arrays["version"])) != VERSION:
                raise StorageError(f"The model has version {version}, and this release reads {VERSION}. Reinstall.")
            looks = LookReader(_restored(arrays, "looks"), arrays["usual"], arrays["response"], arrays["covariance"])
            return cls(_restored(arrays, "mending"), looks, arrays["colors"])


def _stored(network: Network, name: str) -> dict[str, NDArray[Any]]:
    arrays = {"layers": np.array(len(network.layers)), "center": network.center, "spread": network.spread}
    arrays |= {f"layer{index}": layer.astype(np.float16) for index, layer in enumerate(network.layers)}
    return {f"{name}/{key}": array for key, array in arrays.items()}


def _restored(arrays: Mapping[str, NDArray[Any]], name: str) -> Network:
    layers = [arrays[f"{name}/layer{index}"].astype(np.float32) for index in range(arrays[f"{name}/layers"])]
    return Network(arrays[f"{name}/center"], arrays[f"{name}/spread"], layers)


@cache
def default_model() -> Model:
    return Model.from_bytes(MODEL_FILE.read_bytes())
