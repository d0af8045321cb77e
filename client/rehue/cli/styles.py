"""`rehue style`: looks learned from one's own favorites."""

import math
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
    from rehue.batch.inputs.discovery import find_images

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
        counts = {"gray photo": trained.gray, "repeated photo": trained.copies}
        left_out = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        say(f"Trained {trained.name} on {counted(trained.photos, 'photo')}{others}, {trained.bytes_up:,} B up.")
        say(f"Left out {left_out}. {trained.message}" if left_out else trained.message)
    raise typer.Exit(1 if trained.unreadable else 0)


@app.command(no_args_is_help=True)
def show(name: Name, as_json: AsJson = False, server: Server = None, data: Data = None) -> None:
    """Tell what a style has learned."""
    with connect(server, data) as client:
        look = client.styles.show(name)
    if as_json:
        say_json(asdict(look))
        return
    say(f"{look.name}, learned from {counted(look.photos, 'photo')}. {look.message}")
    for control, value in look.settings.items():
        say(f"  {control:12} {value:+.3f}")
    if look.eagerness:
        readily = "more" if look.eagerness > 0 else "less"
        say(f"It mends {readily} readily than the default: the odds of a fault count ×{math.exp(look.eagerness):.1f}.")


@app.command("list")
def list_styles(as_json: AsJson = False, server: Server = None, data: Data = None) -> None:
    """List your styles."""
    with connect(server, data) as client:
        styles = client.styles.list()
    for style in styles:
        if as_json:
            say_json(style.model_dump(include={"name", "photos"}))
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
