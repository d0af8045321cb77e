"""Write one photo's files."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rehue.batch.options import BatchOptions
from rehue.batch.plan import Files, Task
from rehue.batch.report import PhotoReport
from rehue.rendering import Encoded
from rehue.rendering.sheet import before_and_after
from rehue.result import SHEET_SIDE, Result
from rehue_shared.errors import OutputError, RehueError
from rehue_shared.files import write_file
from rehue_shared.images import encode_pixels, open_image

SHEET_QUALITY = 85


@dataclass(frozen=True)
class Delivery:
    """The part of a run's settings that decides what is written."""

    options: BatchOptions
    only_changed: bool
    numbered: bool
    """Whether names hold {n}, so that a name does not tell which photo an existing file came from."""
    threads: int

    def can_skip(self, task: Task) -> bool:
        """Whether a resumed run may pass over the photo unseen."""
        return self.options.skip_existing and not self.numbered and os.path.lexists(task.output)

    def skip(self, task: Task) -> PhotoReport:
        """Pass over a photo that an earlier run has done. It gets a sheet all the same, so that one page shows all."""
        skipped = PhotoReport(task.photo.path, "skipped", f"{task.output} exists.")
        if task.sheet and not self.options.dry_run:
            with suppress(RehueError):  # the output may be any file, and a sheet that exists stays
                pictures = (open_image(path).preview(SHEET_SIDE).pixels for path in (task.photo.path, task.output))
                write_file(task.sheet, encode_pixels(before_and_after(*pictures), "jpg", quality=SHEET_QUALITY))
                return replace(skipped, sheet=task.sheet)
        return skipped

    def deliver(self, task: Task, result: Result) -> PhotoReport:
        """Write the result's files, the main picture last: a resumed run takes it as the sign that all are there."""
        report = PhotoReport.of(task.photo.path, result)
        if result.status == "no_match" or (self.only_changed and result.status == "unchanged"):
            return report
        if self.options.dry_run:
            return replace(report, details=report.details | {"planned": str(task.output)})

        encoded = self._encode(result, task.output)
        if self._is_written(task.output, encoded.data):
            return replace(self.skip(task), traffic=result.traffic, details=report.details)
        details = report.details | self._write_sidecars(task.files[0], result) | {"dropped": encoded.dropped}
        if len(task.files) > 1:
            details["variants"] = list(map(self._write_variant, task.files[1:], result.variants))
        if task.sheet:
            self._write(task.sheet, encode_pixels(result.sheet(), "jpg", quality=SHEET_QUALITY))
        self._write(task.output, encoded.data)
        message = result.message + (f" Dropped: {', '.join(encoded.dropped)}." if encoded.dropped else "")
        written = replace(report, output=task.output, sheet=task.sheet, result_bytes=len(encoded.data))
        return replace(written, message=message, details=details)

    def _write_variant(self, files: Files, variant: Result) -> dict[str, Any]:
        self._write(files.picture, self._encode(variant, files.picture).data)
        sidecars = self._write_sidecars(files, variant)
        return {"output": str(files.picture), "parameters": variant.report().get("parameters"), **sidecars}

    def _write_sidecars(self, files: Files, result: Result) -> dict[str, str]:
        written = {}
        if result.recipe and files.recipe:
            written["recipe"] = self._write(files.recipe, result.recipe.to_json().encode())
        if result.recipe and files.lut:
            written["lut"] = self._write(files.lut, result.recipe.to_cube().encode())
        return written

    def _encode(self, result: Result, path: Path) -> Encoded:
        options = self.options
        return result.encode(path.suffix, options.quality, options.max_size, options.metadata, threads=self.threads)

    def _write(self, path: Path, data: bytes) -> str:
        if not self._is_written(path, data):
            write_file(path, data, overwrite=self.options.overwrite)
        return str(path)

    def _is_written(self, path: Path, data: bytes) -> bool:
        """Whether the run that this one resumes has written the file. Another file must not pass for it."""
        if not (self.options.skip_existing and os.path.lexists(path)):
            return False
        if not path.is_file() or path.read_bytes() != data:
            raise OutputError(f"{path} was made from another photo or other options. Remove it, or use a new -o.")
        return True
