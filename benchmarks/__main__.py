"""Run benchmark topics. Each is a module of this package with `run(setup)`."""

import importlib
import time
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.document import write_section
from benchmarks.harness import Setup

ROOT = Path(__file__).parent.parent
TOPICS = (
    "restoration",
    "wild_restoration",
    "retrieval",
    "lookup",
    "enhancement",
    "ranking",
    "speed",
    "formats",
    "luts",
    "library",
    "serving",
    "soak",
    "page",
)
ON_REQUEST = {"cluster": "operating/scaling.md"}  # with its page; it needs OpenSearch and a quarter of an hour


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Holds the folders of photos.")],
    only: Annotated[
        list[str] | None, typer.Option(help=f"Topics to run, of: {', '.join([*TOPICS, *ON_REQUEST])}.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Every photo and library size, not a sample.")] = False,
    work: Annotated[Path, typer.Option(help="Keeps libraries between runs.")] = ROOT / "build/bench",
    page: Annotated[Path | None, typer.Option(help="A page to update in place of those in docs/.")] = None,
) -> None:
    """Measure rehue and its peers, and write the tables and plots."""
    work.mkdir(parents=True, exist_ok=True)
    setup = Setup(data.resolve(), work.resolve(), full)
    for topic in only or TOPICS:
        start = time.perf_counter()
        results = importlib.import_module(f"benchmarks.{topic}").run(setup)
        command = f"make bench DATA=… ONLY={topic}" + (" FULL=1" if full else "")
        target = page or ROOT / "docs" / ON_REQUEST.get(topic, "internals/benchmarks.md")
        print(write_section(target, topic, command, results), f"{topic}: {time.perf_counter() - start:.0f} s", sep="\n")


if __name__ == "__main__":
    typer.run(main)
