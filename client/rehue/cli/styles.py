"""`rehue style`: looks learned from one's own favorites."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rehue.batch.options import AsJson
from rehue.cli.console import counted, progress, say, say_json
from rehue.cli.parameters import Data, Paths, Server, connect

app = typer.Typer(no_args_is_help=True, help="Learn a look from favorite photos.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The style's name.")]


@app.command(no_args_is_help=True)
def train(
    name: Name,
    paths: Paths,
    low: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Poor photos, to learn what to avoid.")] = None,
    as_json: AsJson = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """Train a style, or train it anew. Only signatures leave this machine."""
    from rehue.batch.discovery import find_images

    poor = [image.path for image in find_images(low).inputs] if low else []
    inside = {path.resolve() for path in poor}  # --low may name a folder among the favorites
    good = [image.path for image in find_images(paths).inputs if image.path.resolve() not in inside]
    with connect(server, data) as client, progress() as update:
        trained = client.styles.train(name, good, low=poor, progress=lambda stage, done: update(stage.title(), done))
    for problem in trained.unreadable:
        say(problem, error=True)
    if as_json:
        say_json(asdict(trained))
    else:
        others = f" and {trained.low:,} poor ones" if trained.low else ""
        gray = f" Left out {counted(trained.gray, 'gray photo')}." if trained.gray else ""
        say(f"Trained {trained.name} on {counted(trained.photos, 'photo')}{others}, {trained.bytes_up:,} B up.{gray}")
    raise typer.Exit(1 if trained.unreadable else 0)


@app.command("list")
def list_styles(as_json: AsJson = False, server: Server = None, data: Data = None) -> None:
    """List your styles."""
    with connect(server, data) as client:
        styles = client.styles.list()
    for style in styles:
        if as_json:
            say_json(style.model_dump())
        else:
            say(f"{style.name}  ({counted(style.photos, 'photo')})")
    if not styles:
        say("No styles yet. Train one: rehue style train NAME PATH", error=True)


@app.command(no_args_is_help=True)
def remove(name: Name, server: Server = None, data: Data = None) -> None:
    """Remove a style."""
    with connect(server, data) as client:
        client.styles.remove(name)
    say(f"Removed {name}.", error=True)
