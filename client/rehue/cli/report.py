"""Tell what became of each photo, and sum up."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

import typer

from rehue.batch.report import PhotoReport
from rehue.batch.review import write_review
from rehue.batch.run import Batch, Job, SeriesJob
from rehue.batch.table import ReportRow, describe_candidate, report_csv
from rehue.cli.console import counted, listed, say, say_json, steps
from rehue.cli.signals import ending_at_once
from rehue.transport.traffic import Traffic, meter_table
from rehue_shared.errors import UsageError
from rehue_shared.files import write_file
from rehue_shared.limits import MAX_OBJECTS


def run_and_report(
    batch: Batch, job: Job | SeriesJob, stage: str, *, thumbnail: Callable[[str], bytes] | None = None
) -> None:
    """Run the batch, print its lines and its summary, and exit with its status."""
    reports = _run(batch, job, stage)
    say(_summary(batch, reports), error=True)
    if lasting := batch.attempts.lasting:
        say(f"Error: {lasting}", error=True)
    if path := batch.options.report:
        rows = [row for report in reports for row in report.rows or [ReportRow(str(report.input), report.message)]]
        write_file(path, report_csv(rows), overwrite=True)
        say(f"\nThe report is in {path}", error=True)
    if batch.review:
        say(f"\nReview them in {write_review(batch.review, reports, thumbnail)}", error=True)
    elif reports[0].sheet:
        say(f"\nCompare them in {reports[0].sheet}", error=True)

    statuses = {report.status for report in reports}
    if "error" in statuses:
        raise typer.Exit(2 if isinstance(lasting, UsageError) else 1)
    raise typer.Exit(3 if "no_match" in statuses else 0)


def _run(batch: Batch, job: Job | SeriesJob, stage: str) -> list[PhotoReport]:
    options = batch.options
    reports: list[PhotoReport] = []
    with ExitStack() as running, ending_at_once():  # closing the run waits for the photos under way
        try:
            with steps(stage, batch.steps(job)) as advance:
                for report in running.enter_context(closing(batch.run(job, advance))):
                    if options.json:
                        say_json(report.record(options.link))
                    elif _is_its_own(batch, report):
                        say(_line(report), error=report.status == "error")
                    reports.append(report)
        except KeyboardInterrupt:
            advice = "" if options.dry_run or options.overwrite else " Run it again with --skip-existing to resume."
            total = counted(len(batch.found.inputs), "photo")
            say(f"\nInterrupted after {len(reports):,} of {total}.{advice}", error=True)
            raise
    return reports


def _is_its_own(batch: Batch, report: PhotoReport) -> bool:
    """False for a failure that befell all the photos, which is said once, at the end."""
    return report.message != str(batch.attempts.lasting)


def _line(report: PhotoReport) -> str:
    sent = f" {report.traffic}." if report.traffic.requests else ""
    targets = [] if report.status == "skipped" else [f" -> {output}" for output in report.outputs]
    separator = f"\n{'':9}" if len(targets) > 1 else ""
    return f"{report.status:<9} {separator.join([str(report.input), *targets])}\n{'':9} {report.message}{sent}"


def _summary(batch: Batch, reports: Sequence[PhotoReport]) -> str:
    counts = Counter("failed" if one.status == "error" else one.status.replace("_", " ") for one in reports)
    tally = ", ".join(f"{number:,} {status}" for status, number in counts.items())
    lines = ["", f"{counted(len(reports), 'photo')}: {tally}."]
    if batch.found.passed_over:
        lines.append(f"Passed over {counted(batch.found.passed_over, 'file')}: not photos, or earlier results.")
    if batch.found.raw_twins:
        lines.append(f"Passed over {counted(batch.found.raw_twins, 'RAW file')} with a JPEG twin.")
    if batch.options.dry_run:
        lines.append("A dry run: no picture was written.")
    if dropped := Counter(name for report in reports for name in report.dropped):
        losses = (f"{name} ({counted(number, 'photo')})" for name, number in dropped.most_common())
        lines.append(f"Dropped: {', '.join(losses)}.")

    lines += listed("Doubtful", [f"{one.input}: {_doubts(one)}" for one in reports if one.doubts])
    full = f"Stopped at the limit of {MAX_OBJECTS} objects, so there may be more in"
    lines += listed(full, [one.input for one in reports if one.at_limit])
    if len(reports) > 1:  # among many, their lines have scrolled away
        unmatched = [one.input for one in reports if one.status != "error" and not one.reference]
        lines += listed("Unmatched", unmatched if batch.has_references else [])
        failed = [one for one in reports if one.status == "error" and _is_its_own(batch, one)]
        lines += listed("Failed", [f"{one.input}: {one.message}" for one in failed])

    traffic = sum((report.traffic for report in reports), Traffic())
    if traffic.requests:
        result_bytes = sum(report.result_bytes or report.traffic.photo_bytes for report in reports)
        lines += ["", meter_table(traffic, batch.options.link, result_bytes=result_bytes)]
    return "\n".join(lines)


def _doubts(report: PhotoReport) -> str:
    return "; ".join(" or ".join(map(describe_candidate, doubt.choices)) for doubt in report.doubts)
