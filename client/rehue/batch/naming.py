"""Choose the path of each output."""

import os
from collections.abc import Sequence
from pathlib import Path

from rehue.batch.inputs.discovery import RESULT_MARK, Input, is_folder, real
from rehue.batch.options import BatchOptions
from rehue.batch.template import CROP_TEMPLATE, PHOTO_TEMPLATE, NameTemplate
from rehue.result import Result
from rehue_shared.errors import UsageError
from rehue_shared.images import IMAGE_SUFFIXES, Format, output_format, sniff_format


class Naming:
    """Hands out output paths. Ask in the order of the inputs, which {n} counts in."""

    def __init__(self, options: BatchOptions, paths: Sequence[Path], *, has_references: bool, each: bool) -> None:
        default = (CROP_TEMPLATE if each else PHOTO_TEMPLATE) + ("" if options.output else RESULT_MARK.rstrip("."))
        text = options.name or default
        self._format = options.format
        self._file = _single_file(options, paths, each)
        self.folder = None if self._file else options.output

        # A template or a file name that ends like an image chooses the format.
        self._suffix = Path(self._file or text).suffix
        if self._suffix.lower() not in IMAGE_SUFFIXES:
            self._suffix = ""
        if len({output_format(None, asked) for asked in (self._suffix, self._format) if asked}) > 1:
            raise UsageError(f"The output's name ends in {self._suffix}, but --format is {self._format}. Drop one.")
        self.template = NameTemplate(text.removesuffix(self._suffix), has_references=has_references, each=each)
        self.needs_results = each or bool(self.template.library_fields)
        """Whether the outputs can be named only once the photos have been matched."""
        self.scheme = f"{options.output and real(options.output)}|{text}|{self._format}"
        """What is the same for two runs if the outputs of one are meant to succeed those of the other."""

    def outputs(self, photo: Input, result: Result | None) -> list[Path]:
        """Return the path of each of the result's crops, or else the one path of the photo. `result` is optional."""
        if result and result.status == "no_match":
            return []
        if self._file:
            return [self._file]
        folder = self.folder / photo.relative.parent if self.folder else photo.path.parent
        suffix = self._suffix or self._suffix_for(photo.path, result.source.format if result else None)
        parts = (result.crops or [result]) if result else [None]
        return [folder / (self.template.stem(photo.path.name, part, folder=str(folder)) + suffix) for part in parts]

    def _suffix_for(self, photo: Path, format: Format | None) -> str:
        """Keep the photo's own spelling, such as .JPEG, where it names the format that is written."""
        target = output_format(format or sniff_format(photo), self._format)
        if self._format:
            return "." + self._format.lower().removeprefix(".")
        try:
            return photo.suffix if output_format(None, photo.suffix) == target else target.suffix
        except UsageError:
            return target.suffix


def _single_file(options: BatchOptions, paths: Sequence[Path], each: bool) -> Path | None:
    output = options.output
    if output is None or is_folder(output):
        return None
    if output.suffix.lower() not in IMAGE_SUFFIXES:
        if os.path.lexists(output):
            raise UsageError(f"-o {output} is neither a folder nor named like an image.")
        return None
    if len(paths) != 1 or is_folder(paths[0]) or options.name or each:
        raise UsageError(f"-o {output} names one file. For several photos, --name or --each, give a folder.")
    return output
