"""`--report`: a table with a row for each object, or for a photo without any. It touches no file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from rehue.batch.doubts import candidates_by_place
from rehue.batch.inputs.tables import columns_of, folded, headers_beside, write_table
from rehue.restore.found import Candidate
from rehue.result import Result

_BEFORE_FIELDS = ("photo", "output", "reference", "confidence", "candidates")
_AFTER_FIELDS = ("message",)
_UNDECIDED = "This object was not named. Check its candidates."

REPORT_START = write_table([_BEFORE_FIELDS]).rstrip()
"""The first bytes of every report."""


@dataclass(frozen=True)
class ReportRow:
    """A photo that failed has only its name and a message."""

    photo: str
    message: str
    output: str = ""
    reference: str = ""
    confidence: float | None = None
    candidates: Sequence[Candidate] = ()
    fields: Mapping[str, str] = field(default_factory=dict)


def report_rows(photo: str, result: Result, outputs: Sequence[str] = ()) -> list[ReportRow]:
    """Return a result's rows in reading order. `outputs` has a name for each crop, or one for the photo, or none.

    A place that has only candidates gets a row too.
    """
    whole = outputs[0] if outputs else ""
    if not result.objects:
        return [ReportRow(photo, result.message, whole, candidates=result.candidates)]
    places = candidates_by_place(result)
    crops = {crop.objects[0].number: (output, crop) for crop, output in zip_longest(result.crops, outputs) if crop}
    rows = {place: ReportRow(photo, _UNDECIDED, candidates=candidates) for place, candidates in places.items()}
    for found in result.objects:
        output, shown = crops.get(found.number, (whole, result))
        candidates = places.get(found.number, [])
        rows[found.number] = ReportRow(
            photo, shown.message, output or "", found.reference, found.confidence, candidates, found.fields
        )
    return [rows[place] for place in sorted(rows)]


def describe_candidate(candidate: Candidate) -> str:
    """Return a candidate's name and confidence."""
    return f"{candidate.reference} ({candidate.confidence:.2f})"


def report_csv(rows: Sequence[ReportRow]) -> bytes:
    """Return the rows as a file for a spreadsheet, with a column for each field."""
    columns = columns_of(row.fields for row in rows)
    table = [[*_BEFORE_FIELDS, *headers_beside(_BEFORE_FIELDS + _AFTER_FIELDS, columns), *_AFTER_FIELDS]]
    for row in rows:
        confidence = "" if row.confidence is None else f"{row.confidence:.2f}"
        candidates = "; ".join(map(describe_candidate, row.candidates))
        cells = folded(row.fields)
        fields = [cells.get(column, "") for column in columns]
        table.append([row.photo, row.output, row.reference, confidence, candidates, *fields, row.message])
    return write_table(table)
