"""Choose each photo's output."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from string import Formatter

from rehue.batch.discovery import RESULT_MARK, Input, is_folder
from rehue.batch.options import BatchOptions
from rehue_shared.errors import UsageError
from rehue_shared.images import IMAGE_SUFFIXES, RAW_SUFFIXES, Format, output_format, sniff_format

_UNSAFE_IN_A_NAME = re.compile(r'^\.+|[/\\:*?"<>|]')
_NUMBER_FORMAT = re.compile(r"(0?[1-9]d?)?")


class Naming:
    """Hands out output paths in the order of the inputs, which is the order that {n} counts in."""

    def __init__(self, options: BatchOptions, paths: Sequence[Path], *, has_references: bool) -> None:
        self._template = options.name or ("{name}" if options.output else "{name}" + RESULT_MARK.rstrip("."))
        self.fields = _fields(self._template, {"name", "n", "reference"} if has_references else {"name", "n"})
        self._format = options.format
        self._file = _single_file(options, paths)
        self.folder = None if self._file else options.output
        self._counts: Counter[tuple[Path, str]] = Counter()

        # A template or a file name that ends like an image chooses the format.
        self._suffix = Path(self._file or self._template).suffix
        if self._suffix.lower() not in IMAGE_SUFFIXES:
            self._suffix = ""
        self._template = self._template.removesuffix(self._suffix)
        if len({output_format(None, asked) for asked in (self._suffix, self._format) if asked}) > 1:
            raise UsageError(f"The output's name ends in {self._suffix}, but --format is {self._format}. Drop one.")

    def output(self, photo: Input, reference: str | None = None) -> Path:
        """Return the next output. A photo without a reference has its own name for {reference}."""
        if self._file:
            return self._file
        folder = self.folder / photo.relative.parent if self.folder else photo.path.parent
        name = photo.path.stem if photo.path.suffix.lower() in IMAGE_SUFFIXES else photo.path.name
        label = _label(reference) if reference else name
        series = folder, label if "reference" in self.fields else ""
        self._counts[series] += 1
        stem = self._template.format(name=name, reference=label, n=self._counts[series])
        return folder / (stem + (self._suffix or self._suffix_for(photo.path)))

    def could_give(self, path: Path) -> bool:
        """Whether the template can come to this name."""
        parts = Formatter().parse(self._template)
        stem = "".join(re.escape(text) + {None: "", "n": r" *\d+"}.get(field, "[^/]+") for text, field, _, _ in parts)
        return re.search(rf"(^|/){stem}\.\w+$", path.as_posix()) is not None

    def _suffix_for(self, photo: Path) -> str:
        """Keep the photo's own spelling, such as .JPEG, where it names the format that is written."""
        target = output_format(sniff_format(photo), self._format)
        if self._format:
            return "." + self._format.lower().removeprefix(".")
        try:
            return photo.suffix if output_format(None, photo.suffix) == target else target.suffix
        except UsageError:
            return target.suffix


def looks_readable(photo: Path) -> bool:
    """Whether a file may yield an output at all. Most RAW files start like a TIFF."""
    format = sniff_format(photo)
    return format is not None and not (format == Format.TIFF and photo.suffix.lower() in RAW_SUFFIXES)


def _single_file(options: BatchOptions, paths: Sequence[Path]) -> Path | None:
    output = options.output
    if output is None or is_folder(output):
        return None
    if output.suffix.lower() not in IMAGE_SUFFIXES:
        if os.path.lexists(output):
            raise UsageError(f"-o {output} is neither a folder nor named like an image.")
        return None
    if len(paths) > 1 or is_folder(paths[0]) or options.name:
        raise UsageError(f"-o {output} names one file. For several photos or with --name, give a folder.")
    return output


def _fields(template: str, known: set[str]) -> set[str]:
    allowed = ", ".join(f"{{{name}}}" for name in sorted(known))
    try:
        parts = [part[1:] for part in Formatter().parse(template) if part[1] is not None]
    except ValueError as error:
        raise UsageError(f"--name {template!r}: {error}. It may hold {allowed}.") from None
    for name, spec, conversion in parts:
        if name not in known or conversion or (spec and not (name == "n" and _NUMBER_FORMAT.fullmatch(spec))):
            raise UsageError(f"--name {template!r} has an unknown field. It may hold {allowed}, or {{n:03}}.")
    as_path = PureWindowsPath(template.format(name="x", reference="x", n=1))  # knows both kinds of slash
    if as_path.anchor or ".." in as_path.parts or template.endswith("/"):
        raise UsageError(f"--name {template!r} must name a file inside the output folder.")
    return {str(name) for name, _, _ in parts}


def _label(reference: str) -> str:
    """Turn "dvd/Alien.jpg" into "dvd-Alien". The name comes from a server, so it must stay one plain file name."""
    suffix = PurePosixPath(reference).suffix
    return _UNSAFE_IN_A_NAME.sub("-", reference.removesuffix(suffix) if suffix.lower() in IMAGE_SUFFIXES else reference)
