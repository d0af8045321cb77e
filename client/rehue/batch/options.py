"""The options that `restore`, `enhance` and `apply` share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from rehue.transport.traffic import Link
from rehue_shared.choices import Metadata
from rehue_shared.errors import UsageError
from rehue_shared.limits import MAX_QUALITY, MIN_QUALITY


def _option(*names: str, panel: str = "Output", **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel=panel, show_default=False, **settings)


Jobs = Annotated[
    int | None,
    _option("--jobs", "-j", panel="Running", min=1, metavar="N", help="Images at once. One for each core by default."),
]
AsJson = Annotated[bool, _option("--json", panel="Running", help="Print one JSON object a line.")]


@dataclass(frozen=True, kw_only=True)
class BatchOptions:
    """Each field is an option of the same name."""

    output: Annotated[
        Path | None,
        _option("--output", "-o", metavar="FILE_OR_DIR", help="By default, NAME.rehue.EXT beside each photo."),
    ] = None
    name: Annotated[
        str | None,
        _option(metavar="TEMPLATE", help="Name outputs from {name}, {n} and, in restore, {reference} and its fields."),
    ] = None
    format: Annotated[
        str | None, _option(metavar="EXT", help="jpg, png, webp, tif, avif or heic. By default, the photo's.")
    ] = None
    quality: Annotated[
        int | None, _option(min=MIN_QUALITY, max=MAX_QUALITY, metavar="N", help="By default, no loss shows.")
    ] = None
    max_size: Annotated[int | None, _option(min=1, metavar="PIXELS", help="Shrink the longer side to this.")] = None
    strength: Annotated[
        float | None, _option(metavar="SHARE", help="0 is the photo and 1 the whole fix. Enhancing goes to 2.")
    ] = None
    metadata: Annotated[Metadata | None, _option(help="By default no-location in restore, and else all.")] = None
    save_recipe: Annotated[bool, _option("--save-recipe", help="Write OUTPUT.json, for `rehue apply`.")] = False
    save_lut: Annotated[bool, _option("--save-lut", help="Write the global part as OUTPUT.cube.")] = False
    compare: Annotated[bool, _option("--compare", help="Write before/after sheets, and a page for many.")] = False
    report: Annotated[Path | None, _option(metavar="FILE.csv", help="Write a table of the results.")] = None
    overwrite: Annotated[
        bool, _option("--overwrite", panel="Running", help="Replace earlier outputs. Never an original.")
    ] = False
    skip_existing: Annotated[
        bool, _option("--skip-existing", panel="Running", help="Resume: keep outputs that this run would write.")
    ] = False
    dry_run: Annotated[bool, _option("--dry-run", panel="Running", help="Report, but write no picture.")] = False
    jobs: Jobs = None
    link: Annotated[Link | None, _option(panel="Running", help="Estimate the time on such a network.")] = None
    json: AsJson = False


def parse_settings(texts: Iterable[str]) -> dict[str, float]:
    """Turn texts such as "exposure=0.5" into values by control. The job checks their names and ranges."""
    settings: dict[str, float] = {}
    for text in texts:
        name, _, value = text.partition("=")
        control = name.strip().lower().replace("-", "_")
        if control in settings:
            raise UsageError(f"{control} is set twice. Keep one value.")
        try:
            settings[control] = float(value)
        except ValueError:
            raise UsageError(f"{text!r} sets no control. Write one control and a number, as in exposure=0.5.") from None
    return settings


def parse_spot(text: str) -> tuple[float, float]:
    """Turn "X,Y" into two numbers. The job checks that they lie in the photo."""
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"{text!r} is no spot. Give fractions of the width and height, as in 0.5,0.25.") from None
    return x, y
