"""`rehue-server`. A command imports what it needs when it runs, so that `--help` works at once, in any install."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rehue_shared import __version__
from rehue_shared.choices import FeatureKind
from rehue_shared.cores import ALL_THREADS, limit_threads
from rehue_shared.errors import RehueError, UsageError, require_extra

if TYPE_CHECKING:
    from rehue_server.settings import Settings
    from rehue_server.tokens import Tokens
    from rehue_server.upkeep.check import Report

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
token_app = typer.Typer(no_args_is_help=True, help="Decide who may call the server.")
app.add_typer(token_app, name="token")

Data = Annotated[
    Path | None, typer.Option(help="The data folder.", show_default="REHUE_DATA, or the platform's", metavar="DIR")
]


class StoreKind(StrEnum):
    """Where a library can be kept."""

    OPENSEARCH = "opensearch"
    SQLITE = "sqlite"


def main() -> None:
    """Run a command. Exit with 0 when done, 1 on a failure and 2 on wrong usage."""
    try:
        app(prog_name="rehue-server")
    except (RehueError, OSError) as error:
        _note(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"rehue-server {__version__}")
        raise typer.Exit


@app.callback()
def root(
    _version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Serve a library of references and the styles of its users, and look after them."""


@app.command()
def run(
    host: Annotated[str | None, typer.Option(help="Past loopback, needs a token.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="0 takes a free one.", show_default="8470")] = None,
    workers: Annotated[int | None, typer.Option(help="Processes; 0 for one on each core.", show_default="1")] = None,
    data: Data = None,
) -> None:
    """Serve over HTTP until interrupted."""
    limit_threads(ALL_THREADS)
    settings = _settings(host=host, port=port, workers=workers, data=data)
    from rehue_server.api.launch import serve

    serve(settings, lambda url: typer.echo(f"Listening on {url}"))


@token_app.command("add")
def add_token(
    name: str,
    admin: Annotated[bool, typer.Option("--admin", help="Let it see and change the library.")] = False,
    keep_styles: Annotated[
        bool,
        typer.Option(
            "--keep-styles", help="Take over the styles of a revoked token of this name, or else those made with none."
        ),
    ] = False,
    data: Data = None,
) -> None:
    """Make a token and print it, this once."""
    settings = _settings(data=data)
    from rehue_server.service import LocalService
    from rehue_server.tokens import Tokens

    with closing(LocalService(store := settings.open_store())) as service:
        tokens = Tokens(store.documents)
        left_behind = not (keep_styles or tokens.required()) and service.list_styles()
        typer.echo(tokens.add(name, admin=admin, keep_styles=keep_styles))
    place = "OpenSearch" if settings.opensearch else settings.data
    _note(f"This is for the library in {place}. Set REHUE_TOKEN to it on the client: it cannot be shown again.")
    if left_behind:
        _note("It has none of the styles trained so far. A token of another name gets them with --keep-styles.")


@token_app.command("list")
def list_tokens(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False, data: Data = None
) -> None:
    """List the tokens in force: when each was made, its role and its name."""
    with _tokens(data) as tokens:
        listed = tokens.in_force()
    for token in listed:
        fields = {"name": token.name, "admin": token.admin, "created": token.created}
        role = "admin" if token.admin else "ordinary"
        typer.echo(json.dumps(fields) if as_json else f"{token.created}  {role:8}  {token.name}")
    if not listed:
        _note("No tokens. `rehue-server token add NAME` makes one.")


@token_app.command("revoke")
def revoke_token(name: str, data: Data = None) -> None:
    """Refuse a token from now on, also in a server that is running."""
    with _tokens(data) as tokens:
        tokens.revoke(name)
        last = not tokens.in_force()
    _note(f"Revoked {name}." + (" It was the last: the server refuses everyone until you add one." if last else ""))


@app.command()
def check(data: Data = None) -> None:
    """Verify the library, and rebuild what is damaged of its index."""
    settings = _settings(data=data)
    from rehue_server.upkeep.check import check as check_store

    with settings.open_store(create=False) as store, _progress() as progress:
        report = check_store(store, progress)
    _show(report)
    typer.echo(f"References checked: {report.references:,}. Problems: {len(report.problems) or 'none'}.")
    raise typer.Exit(1 if report.problems else 0)


@app.command()
def backup(path: Annotated[Path, typer.Argument(help="A new folder.")], data: Data = None) -> None:
    """Copy the library, the styles and the tokens, even while a server runs. The copy is a data folder."""
    settings = _settings(data=data)
    from rehue_server.upkeep.backup import backup as back_up

    with settings.open_store(create=False) as store, _progress() as progress:
        report = back_up(store, path, progress)
    _show(report)
    typer.echo(f"References copied to {path}: {report.references:,}.")
    if report.problems:
        _note("The library is damaged. The copy has all that could be read, and the same problems.")
        raise typer.Exit(1)


@app.command()
def retrain(
    features: Annotated[FeatureKind | None, typer.Option(help="Change the kind of features.")] = None, data: Data = None
) -> None:
    """Fit the codec and the vocabulary tree to this library, and index it again. A server can keep running."""
    settings = _settings(data=data)
    from rehue_server.upkeep.retrain import retrain as retrain_store

    with settings.open_store(create=False) as store, _progress() as progress:
        result = retrain_store(store, features, progress)
    for name in result.too_plain:
        typer.echo(f"Kept, but too plain to be found with these features: {name}")
    typer.echo(f"References indexed: {result.references:,}, with {result.words:,} words of {result.kind} features.")


@app.command()
def migrate(
    to: Annotated[StoreKind, typer.Option(help="Where the copy goes.")] = StoreKind.OPENSEARCH, data: Data = None
) -> None:
    """Copy everything between the data folder and OpenSearch, and verify it. Run it again to resume."""
    settings = _settings(data=data)
    if settings.opensearch is None:
        raise UsageError("Set REHUE_OPENSEARCH_URL to the cluster to copy to or from.")
    from rehue_server.upkeep.check import check as check_store
    from rehue_server.upkeep.migrate import migrate as migrate_store

    local = settings.model_copy(update={"opensearch_url": None})
    origin, destination = (local, settings) if to is StoreKind.OPENSEARCH else (settings, local)
    with origin.open_store(create=False) as source, destination.open_store() as target, _progress() as progress:
        result = migrate_store(source, target, progress)
        report = check_store(target, progress)  # the copy is equal, and so has any damage that the source has
    _show(report)
    typer.echo(
        f"References verified: {result.references:,} ({result.copied:,} copied). Documents: {result.documents:,}."
    )
    raise typer.Exit(1 if report.problems else 0)


def _settings(**options: Any) -> "Settings":
    require_extra("server", "faiss", "fastapi", "httptools", "prometheus_client", "pydantic_settings", "uvicorn")
    from rehue_server.settings import Settings

    return Settings.load(**options)


@contextmanager
def _tokens(data: Path | None) -> Iterator["Tokens"]:
    settings = _settings(data=data)
    from rehue_server.tokens import Tokens

    with settings.open_store(create=False) as store:
        yield Tokens(store.documents)


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """Show a bar for each stage on standard error."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    stages: dict[str, TaskID] = {}
    with Progress(console=Console(stderr=True)) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)

        yield show


def _show(report: "Report") -> None:
    for label, lines in (("Repaired", report.repaired), ("Note", report.notes), ("Problem", report.problems)):
        for line in lines:
            typer.echo(f"{label}: {line}")


def _note(text: str) -> None:
    typer.echo(text, err=True)
