"""`rehue.save_all`: the command line's naming, checks and report, for results from the Python API."""

from collections.abc import Iterable
from contextlib import closing
from os import PathLike
from pathlib import Path
from uuid import uuid4

from rehue.batch.delivery import Delivery, Destination
from rehue.batch.inputs.discovery import Input
from rehue.batch.ledger import Ledger
from rehue.batch.naming import Naming
from rehue.batch.options import BatchOptions
from rehue.batch.plan import Planner
from rehue.batch.safety import Safety, check_report_path
from rehue.batch.table import report_csv
from rehue.result import Result
from rehue_shared.choices import Metadata
from rehue_shared.cores import cores
from rehue_shared.errors import OutputError
from rehue_shared.files import write_file
from rehue_shared.options import choose


def save_all(
    results: Result | Iterable[Result],
    output: str | PathLike[str],
    *,
    name: str | None = None,
    report: str | PathLike[str] | None = None,
    format: str | None = None,
    quality: int | None = None,
    max_size: int | None = None,
    metadata: Metadata | str | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write each result, or its crops, into the folder `output`, and return the pictures' paths.

    The options are the command line's. All names are checked before the first file is written. A `no_match` gets only
    its row in the report, and a photo that came from no file is called photo-1, photo-2 and so on.
    """
    results = [results] if isinstance(results, Result) else list(results)
    options = BatchOptions(
        output=Path(output),
        name=name,
        report=None if report is None else Path(report),
        format=format,
        quality=quality,
        max_size=max_size,
        metadata=None if metadata is None else choose(Metadata, metadata),
        overwrite=overwrite,
    )
    check_report_path(options)
    paths = [result.path or Path(f"photo-{number}") for number, result in enumerate(results, 1)]
    naming = Naming(options, paths, has_references=True, each=any(result.crops for result in results))
    naming.template.check_fields(results)
    planner = Planner(options, variants=1, review=None)
    photos = (Input(path, Path(path.name), path) for path in paths)
    tasks = [planner.task(photo, naming.outputs(photo, result)) for photo, result in zip(photos, results, strict=True)]
    with closing(Ledger()) as ledger:
        safety = Safety(tasks, (), options, ledger, naming.template.numbered)
        if problem := next(filter(None, map(safety.problem, tasks)), None):
            raise OutputError(problem)
        scheme = uuid4().hex  # a program may save a photo's crops in several calls, so none outdates another's
        destination = Destination(options, ledger, safety, scheme, only_changed=False, threads=cores())
        reports = [Delivery(destination, task, result).deliver() for task, result in zip(tasks, results, strict=True)]
    if options.report:
        write_file(options.report, report_csv([row for one in reports for row in one.rows]), overwrite=True)
    return [path for one in reports for path in one.outputs]
