"""A style as it is stored: named arrays in NumPy's .npz format, with a section for each kind of method."""

import io
import zipfile
from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.arrays import Floats
from rehue_shared.errors import StorageError

if TYPE_CHECKING:
    from rehue_server.enhance.auto import Taste
    from rehue_server.enhance.paper.ranker import Ranker

VERSION = 2  # version 1 differs in the controls of its look
DEFAULT_FILE = files("rehue_server.enhance") / "default_style.npz"


class Style:
    """A section is unpacked, and its method imported, when a request first needs it."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def taste(self) -> "Taste":
        """What `auto` reads."""
        from rehue_server.enhance.auto import Taste

        return Taste.from_arrays(*self._section("auto/"))

    @property
    def look(self) -> dict[str, float]:
        """The controls that the look moves; none if the favorites showed no look."""
        return Adjustment.from_settings(self.taste.look).model_dump(exclude={"kind"}, exclude_defaults=True)

    @property
    def eagerness(self) -> float:
        """How much more readily than the default the style mends, in log-odds."""
        return round(self.taste.eagerness, 2)

    @cached_property
    def model(self) -> "Ranker":
        """What the paper's two methods read."""
        from rehue_server.enhance.paper.ranker import Ranker

        return Ranker(**self._section("paper/")[0])

    def _section(self, prefix: str) -> tuple[dict[str, NDArray[Any]], int]:
        """Return the arrays under a prefix, and the file's version."""
        try:
            with np.load(io.BytesIO(self._data), allow_pickle=False) as arrays:
                if (version := int(arrays["version"])) > VERSION:
                    raise StorageError(f"The style has version {version}, and this release reads {VERSION}. Update.")
                return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}, version
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
            raise StorageError("The style is damaged. Train it again.") from error


def pack_style(**sections: Mapping[str, Floats]) -> bytes:
    """Return the file that holds the sections `paper` and `auto`. Equal arrays give equal bytes."""
    arrays = {f"{section}/{name}": array for section, named in sections.items() for name, array in named.items()}
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, version=VERSION, **arrays)
    return file.getvalue()


@cache
def default_style() -> Style:
    """The shipped style of the paper's methods. `auto` needs none."""
    return Style(DEFAULT_FILE.read_bytes())
