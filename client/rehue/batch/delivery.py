"""Write one photo's files, and remove those of an earlier run that they outdate."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from rehue.batch.doubts import doubts_of
from rehue.batch.inputs.discovery import real
from rehue.batch.inputs.sidecars import Sidecar
from rehue.batch.ledger import Ledger, state_of
from rehue.batch.options import BatchOptions
from rehue.batch.plan import Files, Task
from rehue.batch.report import PhotoReport
from rehue.batch.review import SHEET_QUALITY, picture_doubt
from rehue.batch.safety import Safety
from rehue.batch.table import report_rows
from rehue.rendering import Encoded
from rehue.result import Result
from rehue_shared import __version__
from rehue_shared.errors import OutputError
from rehue_shared.files import file_holds, file_status, read_start, write_file
from rehue_shared.images import encode_pixels

MAX_SIDECAR_BYTES = 256 * 2**20  # far past a Live Photo's three seconds: a longer film only shares the name


@dataclass(frozen=True)
class Destination:
    """What all deliveries of a run share."""

    options: BatchOptions
    ledger: Ledger
    safety: Safety
    scheme: str
    only_changed: bool
    threads: int


@dataclass(frozen=True)
class _Output:
    """A file that is due. Its bytes are made only if they are needed."""

    path: Path
    make: Callable[[], bytes]
    settings: str
    """A digest of all that decides its bytes."""
    like: Path
    """The file whose date and permissions it gets."""


class Delivery:
    """The files of one result."""

    def __init__(self, destination: Destination, task: Task, result: Result) -> None:
        self._to, self._options, self._task, self._result = destination, destination.options, task, result
        self._photo = task.photo.path
        self._origin = _digest(real(self._photo), state_of(self._photo), destination.scheme)
        has_picture = result.status != "no_match" and not (destination.only_changed and result.status == "unchanged")
        results = result.crops or (result, *result.variants)
        self._parts = list(zip(task.files, results, strict=False)) if has_picture else []
        self._pictures = [files.picture for files, _ in self._parts[: len(result.crops) or 1]]
        self._encoded: dict[Path, Encoded] = {}
        self._carried: list[Path] = []  # no `_Output`s: they refer back here, and the cycle would keep the pixels

    def deliver(self) -> PhotoReport:
        """Write what is missing. A resumed run writes nothing for a photo if one of its files differs."""
        report = self._report()
        if self._options.dry_run:
            planned = {"planned": str(self._pictures[0])} if self._pictures else {}
            return replace(report, details={**report.details, **planned})
        outputs = self._outputs()
        missing = [output for output in outputs if not self._is_written(output)]
        for output in missing:
            self._write(output)
        report = self._with_review(report)
        if self._pictures and not any(output.path in self._pictures for output in missing):
            return replace(report, status="skipped", message=f"{self._pictures[0]} is up to date.")

        dropped = self._dropped()
        notes = [report.message, f"Dropped: {', '.join(dropped)}." if dropped else "", self._clear(outputs)]
        return replace(
            report,
            message=" ".join(filter(None, notes)),
            dropped=dropped,
            result_bytes=sum(len(self._encoded[path].data) for path in self._pictures if path in self._encoded),
            details=self._details(report, dropped),
        )

    def _report(self) -> PhotoReport:
        """Report all that needs no file. Only `--json` and `--report` fetch the references' fields."""
        result, options = self._result, self._options
        written = [] if options.dry_run else list(map(str, self._pictures))
        return PhotoReport(
            self._photo,
            result.status,
            result.message,
            result.traffic,
            reference=result.reference,
            outputs=self._pictures,
            doubts=doubts_of(result) if result.doubtful else (),
            at_limit=result.at_limit,
            rows=report_rows(str(self._photo), result, written) if options.report else (),
            details=result.report() if options.json else {},
        )

    def _with_review(self, report: PhotoReport) -> PhotoReport:
        """Add the sheet to the report, and write the pictures of its doubts for a review page."""
        sheet, doubts = self._task.sheet, report.doubts
        if sheet and self._task.in_review:
            doubts = [
                picture_doubt(doubt, self._result, sheet.with_stem(f"{sheet.stem}-{number}"), self._photo)
                for number, doubt in enumerate(doubts, 1)
            ]
        return replace(report, sheet=sheet if self._parts else None, doubts=doubts)

    def _outputs(self) -> list[_Output]:
        """List the files that are due, the main picture last, so that it never stands there without the others."""
        outputs = []
        for files, result in self._parts:
            outputs.append(self._output(files.picture, partial(self._picture, files, result), result))
            if result.recipe and files.recipe:
                outputs.append(self._output(files.recipe, partial(_as_bytes, result.recipe.to_json), result))
            if result.recipe and files.lut:
                outputs.append(self._output(files.lut, partial(_as_bytes, result.recipe.to_cube), result))
        if self._parts and self._task.sheet:
            outputs.append(self._output(self._task.sheet, self._sheet, self._result))
        sidecars = self._sidecars()
        self._carried = [output.path for output in sidecars]
        return [*outputs[1:], *sidecars, *outputs[:1]]

    def _output(self, path: Path, make: Callable[[], bytes], result: Result, made_from: Path | None = None) -> _Output:
        options, made_from = self._options, made_from or self._photo
        recipe = result.recipe and result.recipe.model_dump_json()
        encoding = options.quality, options.max_size, options.metadata or result.metadata
        settings = _digest(__version__, self._origin, state_of(made_from), recipe, *encoding)
        return _Output(path, cache(make), settings, made_from)

    def _picture(self, files: Files, result: Result) -> bytes:
        return self._encode(files, result).data

    def _sheet(self) -> bytes:
        return encode_pixels(self._result.sheet(), "jpg", quality=SHEET_QUALITY)

    def _encode(self, files: Files, result: Result) -> Encoded:
        options, path = self._options, files.picture
        if path not in self._encoded:
            self._encoded[path] = result.encode(
                path.suffix, options.quality, options.max_size, options.metadata, threads=self._to.threads
            )
        return self._encoded[path]

    def _sidecars(self) -> list[_Output]:
        """The sidecars that go along. They describe the whole photo, so none goes with one of its crops."""
        if not self._parts or self._result.crops:
            return []
        outputs = []
        for path, sidecar in self._task.sidecars.items():
            output = self._output(path, partial(self._carry, sidecar), self._result, sidecar.path)
            if self._is_recorded(output) or output.make():
                outputs.append(output)
            elif self._options.skip_existing and os.path.lexists(path):  # it may hold the location that must go
                raise _differs(path)
        return outputs

    def _carry(self, sidecar: Sidecar) -> bytes:
        """Return the sidecar as it lies beside the output, or nothing if it stays behind."""
        status = file_status(sidecar.path)
        data = read_start(sidecar.path, status.st_size) if status and status.st_size <= MAX_SIDECAR_BYTES else b""
        encoded = self._encode(*self._parts[0])
        try:
            return data and encoded.sidecar(data, sidecar.path.suffix.lower())
        except OutputError:
            return b""

    def _is_recorded(self, output: _Output) -> bool:
        return self._options.skip_existing and self._to.ledger.settings(output.path) == output.settings

    def _is_written(self, output: _Output) -> bool:
        """Whether the run that this one resumes has written the file. Another file must not pass for it."""
        path = output.path
        if not (self._options.skip_existing and os.path.lexists(path)) or _is_empty(path):
            return False
        if not (self._is_recorded(output) or file_holds(path, output.make())):
            raise _differs(path)
        return True

    def _write(self, output: _Output) -> None:
        overwrite = self._options.overwrite or (self._options.skip_existing and _is_empty(output.path))
        write_file(output.path, output.make(), overwrite=overwrite, like=output.like)
        if not (self._task.in_review and output.path == self._task.sheet):  # each review keeps its own sheets
            self._to.ledger.record(output.path, origin=self._origin, settings=output.settings)

    def _clear(self, outputs: Sequence[_Output]) -> str:
        """Remove or name the files of earlier runs that would pass for results of this one, and return a note."""
        leftovers = self._to.safety.leftovers(self._task, self._origin, (output.path for output in outputs))
        if not leftovers:
            return ""
        names = ", ".join(path.name for path in leftovers)
        if not self._options.overwrite:
            return f"Left from an earlier run: {names}. --overwrite removes such files."
        for path in leftovers:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise OutputError(f"Could not remove {path}, left from an earlier run: {error.strerror}.") from error
        return f"Removed from an earlier run: {names}."

    def _dropped(self) -> list[str]:
        dropped = [name for encoded in self._encoded.values() for name in encoded.dropped]
        if self._parts:
            dropped += [sidecar.kind for path, sidecar in self._task.sidecars.items() if path not in self._carried]
        return list(dict.fromkeys(dropped))

    def _details(self, report: PhotoReport, dropped: list[str]) -> dict[str, Any]:
        """Add the files written to what `--json` prints."""
        details = dict(report.details)
        if not (self._parts and self._options.json):
            return details
        files = [_names(files, result) for files, result in self._parts]
        details |= files[0] | {"dropped": dropped}
        if self._carried:
            details["sidecars"] = list(map(str, self._carried))
        if self._result.crops:
            crops = {crop.objects[0].number: names for crop, names in zip(self._result.crops, files, strict=True)}
            details["objects"] = [found | crops.get(found["number"], {}) for found in details["objects"]]
        elif len(self._task.files) > 1:
            parameters = (variant.report().get("parameters") for variant in self._result.variants)
            details["variants"] = [names | {"parameters": of} for names, of in zip(files[1:], parameters, strict=True)]
        return details


def _differs(path: Path) -> OutputError:
    return OutputError(f"{path} was made from another photo or other options. Use --overwrite, or a new -o.")


def _names(files: Files, result: Result) -> dict[str, Any]:
    paths = {"output": files.picture} | ({"recipe": files.recipe, "lut": files.lut} if result.recipe else {})
    return {key: str(path) for key, path in paths.items() if path}


def _as_bytes(make_text: Callable[[], str]) -> bytes:
    return make_text().encode()


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]


def _is_empty(path: Path) -> bool:
    return (status := file_status(path)) is not None and not status.st_size and path.is_file()
