"""`rehue refs`: the library."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rehue.batch.options import AsJson, Jobs
from rehue.batch.report import Attempts
from rehue.cli.console import counted, listed, say, say_json, steps
from rehue.cli.parameters import Data, Paths, Server, connect
from rehue.cli.signals import ending_at_once
from rehue_shared.cores import cores
from rehue_shared.errors import NotFoundError, RehueError, StorageError
from rehue_shared.files import file_holds, write_file
from rehue_shared.names import check_name
from rehue_shared.parallel import in_order

if TYPE_CHECKING:
    from rehue.batch.inputs.additions import Addition
    from rehue_shared.wire.documents import ReferenceInfo

CATALOG_NAME = "catalog.csv"

app = typer.Typer(no_args_is_help=True, help="Manage the library of clean references.")

Record = dict[str, Any]


@app.command(no_args_is_help=True)
def add(
    paths: Paths,
    catalog: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Store each row as the fields of the image in its 'file' column."),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Let another image take an existing name.")] = False,
    jobs: Jobs = None,
    as_json: AsJson = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """Add images. Safe to interrupt and to run again."""
    from rehue.references import AdditionPlan

    with connect(server, data) as client:
        plan = AdditionPlan(client.references, paths, catalog, replace=replace)

        def add_one(addition: "Addition") -> Record:
            return plan.add(addition).model_dump()

        work = [({"input": str(one.path), "name": one.name}, partial(add_one, one)) for one in plan.additions]
        # One thread more than there are cores, since one is usually waiting for its commit to reach the disk.
        done = _run_all("Adding", work, threads=jobs or cores() + 1, as_json=as_json)
        if outcome := plan.store_fields(done):
            lines = [f"Fields: {outcome.updated:,} updated, {outcome.unchanged:,} unchanged."]
            lines += listed("Rows without an image", outcome.rows_without_image)
            lines += listed("Images without a row", outcome.images_without_row)
            say("\n".join(lines), error=True)
    raise typer.Exit(0 if len(done) == len(work) else 1)


@app.command("list")
def list_references(
    search: Annotated[str, typer.Option(metavar="TEXT", help="Only those with this in their name or in a field.")] = "",
    as_json: AsJson = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """List the references by name."""
    total = 0
    with connect(server, data, needs_library=True) as client:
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
    with connect(server, data, needs_library=True) as client:

        def remove_one(name: str) -> Record:
            try:
                client.references.remove(name)
            except NotFoundError as error:
                return _failed(error)
            return {"status": "removed"}

        done = _run_all("Removing", [({"name": name}, partial(remove_one, name)) for name in names], as_json=as_json)
    raise typer.Exit(0 if len(done) == len(names) else 1)


@app.command(no_args_is_help=True)
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Gets each file under its name.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that differ.")] = False,
    as_json: AsJson = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """Write the references back as the files that were added, and their fields as catalog.csv. Safe to run again."""

    def write(path: Path, content: bytes) -> Record:
        if file_holds(path, content):
            return {"status": "unchanged", "output": str(path)}
        write_file(path, content, overwrite=overwrite)
        return {"status": "exported", "output": str(path)}

    with connect(server, data, needs_library=True) as client:

        def export_one(reference: "ReferenceInfo") -> Record:
            path = folder / check_name(reference.name, what="reference")  # the name comes from the server
            try:
                image = client.references.image(reference.name)
            except (NotFoundError, StorageError) as error:  # of this file alone
                return _failed(error)
            if hashlib.sha256(image).hexdigest() != reference.sha256:
                return _failed("The library's file is damaged, and was not written. Add the original again.")
            return write(path, image)

        work = [({"name": one.name}, partial(export_one, one)) for one in client.references]
        done = _run_all("Exporting", work, threads=cores(), as_json=as_json)
        if catalog := client.references.catalog():
            say(f"Their fields are in {write(folder / CATALOG_NAME, catalog)['output']}", error=True)
    raise typer.Exit(0 if len(done) == len(work) else 1)


def _run_all(
    stage: str, work: Sequence[tuple[Record, Callable[[], Record]]], *, threads: int = 1, as_json: bool
) -> list[str]:
    """Do each piece of work, and report its record or its failure. Return the names of those that were done."""
    attempts = Attempts()
    counts: Counter[str] = Counter()
    done = []
    results = in_order(attempts.attempt, (do for _, do in work), threads=threads)
    with closing(results), ending_at_once(), steps(stage, len(work)) as advance:
        for (known, _), result in zip(work, results, strict=True):
            record = known | (_failed(result) if isinstance(result, RehueError) else result)
            counts["failed" if record["status"] == "error" else record["status"]] += 1
            if record["status"] != "error":
                done.append(record["name"])
            if as_json:
                say_json(record)
            elif record["status"] == "error" and result is not attempts.lasting:
                say(f"{record.get('input', record['name'])}: {record['message']}", error=True)
            advance()
    tally = ", ".join(f"{number:,} {status}" for status, number in counts.items())
    say(f"{counted(len(work), 'reference')}{': ' if tally else ''}{tally}.", error=True)
    if attempts.lasting:
        raise attempts.lasting
    return done


def _failed(reason: RehueError | str) -> Record:
    return {"status": "error", "message": str(reason)}
