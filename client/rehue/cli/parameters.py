"""Parameters that several commands take."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rehue.batch.options import BatchOptions
from rehue_shared.errors import NotFoundError

if TYPE_CHECKING:
    from rehue.client import Client

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH", readable=False, help="Files, or folders to search recursively.")
]
Server = Annotated[
    str | None, typer.Option(metavar="URL", rich_help_panel="Server", help="Default: REHUE_SERVER, or else embedded.")
]
Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", rich_help_panel="Server", help="The embedded library. Default: REHUE_DATA."),
]


def connect(server: str | None, data: Path | None, *, needs_library: bool = False) -> "Client":
    """Return a client that is open already, so that a wrong address or a missing extra stops the command at once."""
    from rehue.client import Client

    if needs_library and data and not os.path.lexists(data.expanduser()):
        raise NotFoundError(f"There is no library in {data}. Check the path, or begin one: rehue refs add PATH")
    return Client(server, data=data).open()


def with_batch_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `options: BatchOptions` to Typer as one option for each field."""
    shared = inspect.signature(BatchOptions).parameters
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "options"]

    @wraps(command)
    def spread(**values: Any) -> None:
        command(options=BatchOptions(**{name: values.pop(name) for name in shared}), **values)

    signature = inspect.Signature([*own, *shared.values()])
    spread.__signature__ = signature  # type: ignore[attr-defined]
    spread.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    return spread
