"""The camera: fix a photo's colors without uploading it.

    with rehue.Client() as client:
        client.enhance("dull.jpg").save("better.jpg")

The names below are the public API. They load on first use, so that the CLI starts without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rehue import errors
from rehue_shared import __version__
from rehue_shared.errors import RehueError

if TYPE_CHECKING:
    from rehue.batch.saving import save_all
    from rehue.client import Client
    from rehue.recipe import Recipe
    from rehue.restore.found import Candidate, Confirmation, FoundObject
    from rehue.result import Result, apply
    from rehue.transport.traffic import Traffic

__all__ = [
    "Candidate",
    "Client",
    "Confirmation",
    "FoundObject",
    "Recipe",
    "RehueError",
    "Result",
    "Traffic",
    "__version__",
    "apply",
    "errors",
    "save_all",
]

_MODULES = {
    "Candidate": "restore.found",
    "Client": "client",
    "Confirmation": "restore.found",
    "FoundObject": "restore.found",
    "Recipe": "recipe",
    "Result": "result",
    "Traffic": "transport.traffic",
    "apply": "result",
    "save_all": "batch.saving",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'rehue' has no attribute {name!r}")
    return getattr(import_module(f"rehue.{_MODULES[name]}"), name)
