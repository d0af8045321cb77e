"""The shipped model: a few networks that mend, and one that recognizes looks. `python -m training.auto` builds it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from rehue_server.enhance.auto.look import LookReader
from rehue_server.enhance.auto.network import Network
from rehue_shared.arrays import Floats
from rehue_shared.errors import StorageError

VERSION = 2
MODEL_FILE = files("rehue_server.enhance.auto") / "model.npz"


@dataclass(frozen=True)
class Model:
    """What `auto` knows of photos. It holds no picture, and nothing of any single photo."""

    mending: Sequence[Network]
    """Trained alike from different seeds. They err differently, so their mean is better than any."""
    looks: LookReader
    colors: Floats
    """(n, 3): colors as they occur in good photos, on which one way to make a look is compared with another."""

    def to_bytes(self) -> bytes:
        """Return named arrays in NumPy's .npz format."""
        arrays = self.looks.network.to_arrays("looks/")
        for index, network in enumerate(self.mending):
            arrays |= network.to_arrays(f"mending{index}/")
        arrays |= {"usual": self.looks.usual, "response": self.looks.response, "covariance": self.looks.covariance}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, version=VERSION, members=len(self.mending), colors=self.colors, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            if (version := int(arrays["version"])) != VERSION:
                raise StorageError(f"The model has version {version}, and this release reads {VERSION}. Reinstall.")
            mending = [Network.from_arrays(arrays, f"mending{index}/") for index in range(arrays["members"])]
            guessing = Network.from_arrays(arrays, "looks/")
            looks = LookReader(guessing, arrays["usual"], arrays["response"], arrays["covariance"])
            return cls(mending, looks, arrays["colors"])


@cache
def default_model() -> Model:
    return Model.from_bytes(MODEL_FILE.read_bytes())
