"""The tree of commands, and the two that only start something else."""

from pathlib import Path
from typing import Annotated

import typer

from rehue.cli import photos, refs, styles
from rehue.cli.parameters import Data, Server, connect
from rehue.ui import DEFAULT_HOST, DEFAULT_PORT, serve
from rehue_shared import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (photos.restore, photos.enhance, photos.apply):
    app.command(no_args_is_help=True)(command)
app.add_typer(refs.app, name="refs")
app.add_typer(styles.app, name="style")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rehue {__version__}")
        raise typer.Exit


@app.callback()
def rehue(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Fix a photo's colors without uploading it."""


@app.command()
def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for its demo-* files.")] = Path(
        "rehue-demo"
    ),
    server: Server = None,
) -> None:
    """Restore and enhance a few samples through a real server, and show the bytes.

    It starts its own server, unless one is set. There it needs an admin token, to add its references and remove them.
    """
    from rehue.demo.tour import run_demo

    run_demo(output, server)


@app.command()
def ui(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to your phone, behind a secret.")] = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = DEFAULT_PORT,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="ORIGIN", help="Let pages from this origin call the API. Repeatable.")
    ] = None,
    server: Server = None,
    data: Data = None,
) -> None:
    """Serve the page, and one call a photo for scripts."""
    with connect(server, data) as client:
        serve(client, host=host, port=port, origins=allow_origin or [])
