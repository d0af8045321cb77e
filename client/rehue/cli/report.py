"""Tell what became of each photo, and sum up."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing

import typer

from rehue.batch.report import PhotoReport
from rehue.batch.review import write_review
from rehue.batch.run import Batch, Job
from rehue.cli.console import counted, say, say_json, steps
from rehue.transport.traffic import Traffic, meter_table
from rehue_shared.errors import UsageError


def run_and_report(batch: Batch, job: Job, stage: str) -> None:
    """Run the batch, print its lines and its summary, and exit with its status."""
    options = batch.options
    reports: list[PhotoReport] = []
    try:
        with steps(stage, batch.steps) as advance, closing(batch.run(job, advance)) as running:
            for report in running:
                if options.json:
                    say_json(report.record(options.link))
                elif _is_its_own(batch, report):
                    say(_line(report), error=report.status == "error")
                reports.append(report)
    except KeyboardInterrupt:
        advice = "" if options.dry_run or options.overwrite else " Run it again with --skip-existing to resume."
        say(f"\nInterrupted after {len(reports):,} of {counted(len(batch.found.inputs), 'photo')}.{advice}", error=True)
        raise
    say(_summary(batch, reports), error=True)
    if lasting := batch.attempts.lasting:
        say(f"Error: {lasting}", error=True)
    if batch.review:
        say(f"\nReview them in {write_review(batch.review, reports)}", error=True)
    elif reports[0].sheet:
        say(f"\nCompare them in {reports[0].sheet}", error=True)

    statuses = {report.status for report in reports}
    if "error" in statuses:
        raise typer.Exit(2 if isinstance(lasting, UsageError) else 1)
    raise typer.Exit(3 if "no_match" in statuses else 0)


def _is_its_own(batch: Batch, report: PhotoReport) -> bool:
    """False for a failure that befell all the photos, which is said once, at the end."""
    return report.message != str(batch.attempts.lasting)


def _line(report: PhotoReport) -> str:
    target = report.output or report.details.get("planned")
    sent = f" {report.traffic}." if report.traffic.requests else ""
    return f"{report.status:<9} {report.input}{f' -> {target}' if target else ''}\n{'':9} {report.message}{sent}"


def _summary(batch: Batch, reports: Sequence[PhotoReport]) -> str:
    counts = Counter("failed" if one.status == "error" else one.status.replace("_", " ") for one in reports)
    tally = ", ".join(f"{number:,} {status}" for status, number in counts.items())
    lines = ["", f"{counted(len(reports), 'photo')}: {tally}."]
    if batch.found.passed_over:
        lines.append(f"Passed over {counted(batch.found.passed_over, 'file')}: not photos, or earlier results.")
    if batch.options.dry_run:
        lines.append("A dry run: nothing was written.")
    if len(reports) > 1:  # among many, their lines have scrolled away
        unmatched = [one for one in reports if batch.has_references and one.details and not one.details["reference"]]
        failed = [one for one in reports if one.status == "error" and _is_its_own(batch, one)]
        if unmatched:
            lines += ["Unmatched:", *(f"  {one.input}" for one in unmatched)]
        if failed:
            lines += ["Failed:", *(f"  {one.input}: {one.message}" for one in failed)]

    traffic = sum((report.traffic for report in reports), Traffic())
    if traffic.requests:
        result_bytes = sum(report.result_bytes or report.traffic.photo_bytes for report in reports)
        lines += ["", meter_table(traffic, batch.options.link, result_bytes=result_bytes)]
    return "\n".join(lines)
