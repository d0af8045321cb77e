"""`rehue refs`: the library."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from rehue.batch.options import AsJson, Jobs
from rehue.batch.report import Attempts
from rehue.cli.console import counted, say, say_json, steps
from rehue.cli.parameters import Data, Paths, Server, connect
from rehue_shared.cores import cores
from rehue_shared.errors import ImageError, NameTakenError, NotFoundError, RehueError
from rehue_shared.files import write_file
from rehue_shared.names import check_name
from rehue_shared.parallel import in_order

app = typer.Typer(no_args_is_help=True, help="Manage the library of clean references.")

Record = dict[str, Any]


@app.command(no_args_is_help=True)
def add(
    paths: Paths,
    replace: Annotated[bool, typer.Option("--replace", help="Let another image take an existing name.")] = False,
    jobs: Jobs = None,
    as_json: AsJson = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """Add images. Safe to interrupt and to run again."""
    from rehue.batch.discovery import Input, find_images

    images = find_images(paths).inputs
    first_of_name = {image.relative: image for image in reversed(images)}
    with connect(server, data) as client:

        def add_one(image: Input) -> Record:
            if image.problem:
                raise ImageError(image.problem)
            first = first_of_name[image.relative]
            if first != image and first.path.read_bytes() != image.path.read_bytes():
                raise NameTakenError(f"{first.path} has the same name. Rename one, or add the folder above both.")
            return client.references.add(image.relative.as_posix(), image.path, replace=replace).model_dump()

        work = [({"input": str(one.path), "name": one.relative.as_posix()}, partial(add_one, one)) for one in images]
        # One thread more than there are cores, since one is usually waiting for its commit to reach the disk.
        _run_all("Adding", work, threads=jobs or cores() + 1, as_json=as_json)


@app.command("list")
def list_references(
    search: Annotated[str, typer.Option(metavar="TEXT", help="Only the names that contain this.")] = "",
    as_json: AsJson = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """List the references by name."""
    total = 0
    with connect(server, data) as client:
        for reference in client.references.find(search):
            total += 1
            if as_json:
                say_json(reference.model_dump())
            else:
                say(reference.name)
    say(f"{counted(total, 'reference')}.{'' if total or search else ' Add some: rehue refs add PATH'}", error=True)


@app.command(no_args_is_help=True)
def remove(
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="As `rehue refs list` prints them.")],
    as_json: AsJson = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """Remove references."""
    with connect(server, data) as client:

        def remove_one(name: str) -> Record:
            try:
                client.references.remove(name)
            except NotFoundError as error:
                return {"status": "error", "message": str(error)}
            return {"status": "removed"}

        _run_all("Removing", [({"name": name}, partial(remove_one, name)) for name in names], as_json=as_json)


@app.command(no_args_is_help=True)
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Gets each file under its name.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that differ.")] = False,
    as_json: AsJson = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """Write the references back as the files that were added. Safe to run again."""
    with connect(server, data) as client:

        def export_one(name: str) -> Record:
            path = folder / check_name(name, what="reference")  # the name comes from the server
            image = client.references.image(name)
            if path.is_file() and path.read_bytes() == image:
                return {"status": "unchanged", "output": str(path)}
            write_file(path, image, overwrite=overwrite)
            return {"status": "exported", "output": str(path)}

        work = [({"name": one.name}, partial(export_one, one.name)) for one in client.references]
        _run_all("Exporting", work, threads=cores(), as_json=as_json)


def _run_all(
    stage: str, work: Sequence[tuple[Record, Callable[[], Record]]], *, threads: int = 1, as_json: bool
) -> None:
    """Do each piece of work, report its record or its failure, and exit with the status of all."""
    attempts = Attempts()
    counts: Counter[str] = Counter()
    results = in_order(attempts.attempt, (do for _, do in work), threads=threads)
    with steps(stage, len(work)) as advance, closing(results):
        for (known, _), result in zip(work, results, strict=True):
            record = known | ({"status": "error", "message": str(result)} if isinstance(result, RehueError) else result)
            counts["failed" if record["status"] == "error" else record["status"]] += 1
            if as_json:
                say_json(record)
            elif record["status"] == "error" and result is not attempts.lasting:
                say(f"{record.get('input', record['name'])}: {record['message']}", error=True)
            advance()
    tally = ", ".join(f"{number:,} {status}" for status, number in counts.items())
    say(f"{counted(len(work), 'reference')}{': ' if tally else ''}{tally}.", error=True)
    if attempts.lasting:
        raise attempts.lasting
    raise typer.Exit(1 if counts["failed"] else 0)
