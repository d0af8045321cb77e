"""`rehue restore`, `rehue enhance` and `rehue apply`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rehue.batch.options import BatchOptions, parse_settings, parse_spot
from rehue.cli.parameters import Data, Paths, Server, connect, with_batch_options
from rehue_shared.choices import Method, Model, Space, Unmatched
from rehue_shared.limits import MAX_VARIANTS
from rehue_shared.options import check_strength

if TYPE_CHECKING:
    from rehue.client import EnhanceArguments


@with_batch_options
def restore(
    paths: Paths,
    options: BatchOptions,
    reference: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Match against this image alone, and store nothing.")
    ] = None,
    model: Annotated[Model, typer.Option(help="global has no fields; the last two are the paper's.")] = Model.LIGHT,
    space: Annotated[Space, typer.Option(help="The color space of linear and piecewise.")] = Space.RGB,
    rectify: Annotated[bool, typer.Option("--rectify", help="Write the object cropped and head-on.")] = False,
    each: Annotated[bool, typer.Option("--each", help="Write every object head-on, in reading order.")] = False,
    pad: Annotated[str | None, typer.Option(metavar="W:H", help="Center a crop on white, as in 1:1.")] = None,
    margin: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="Room around a crop. 2, but 0 for a rectangle under --each or --pad."),
    ] = None,
    within: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Match against this folder of the library only.")
    ] = None,
    colorize: Annotated[bool, typer.Option("--colorize", help="Give a gray photo the reference's colors.")] = False,
    unmatched: Annotated[Unmatched, typer.Option(help="What to do with photos of no known object.")] = Unmatched.SKIP,
    server: Server = None,
    data: Data = None,
) -> None:
    """Find the object in each photo among the references, and undo the light and the camera."""
    from rehue.batch.preload import preload
    from rehue.restore import PREVIEW_SIDE
    from rehue.restore.options import check_options

    arguments: dict[str, Any] = {
        "model": model,
        "space": space,
        "rectify": rectify,
        "margin": margin,
        "each": each,
        "pad": pad,
        "within": within,
        "colorize": colorize,
        "unmatched": unmatched,
        "strength": 1 if options.strength is None else options.strength,
    }
    check_options(has_reference=reference is not None, **arguments)
    preloaded = preload(paths, PREVIEW_SIDE)  # before the slow imports

    from rehue.batch.run import Batch
    from rehue.cli.report import run_and_report
    from rehue.client import Client

    also_read = [reference] if reference else []
    batch = Batch(paths, options, has_references=True, each=each, also_read=also_read, preloaded=preloaded)
    with Client.for_reference(reference) if reference else connect(server, data, needs_library=True) as client:
        run_and_report(batch, partial(client.restore, **arguments), "Restoring", thumbnail=client.references.thumbnail)


@with_batch_options
def enhance(
    paths: Paths,
    options: BatchOptions,
    style: Annotated[str | None, typer.Option(metavar="NAME", help="A look from `rehue style train`.")] = None,
    method: Annotated[
        Method, typer.Option(metavar="NAME", help="auto, or the paper's paper-3176 or paper-2744.")
    ] = Method.AUTO,
    variants: Annotated[
        int, typer.Option(min=1, max=MAX_VARIANTS, metavar="N", help="Write the N best that differ visibly.")
    ] = 1,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="CONTROL=VALUE",
            help="Fix a control, such as exposure=0.5, and choose the others around it. Repeatable.",
        ),
    ] = None,
    gray: Annotated[
        str | None, typer.Option(metavar="X,Y", help="Make this spot neutral: fractions of the width and height.")
    ] = None,
    series: Annotated[bool, typer.Option("--series", help="Make the frames of each scene look alike.")] = False,
    only_changed: Annotated[bool, typer.Option("--only-changed", help="Write no copy of a good photo.")] = False,
    server: Server = None,
    data: Data = None,
) -> None:
    """Make dull photos look their best, and leave good ones alone."""
    from rehue.batch.preload import preload
    from rehue.enhance.adjustments import PREVIEW_SIDE
    from rehue.enhance.options import check_options

    arguments: EnhanceArguments = {
        "style": style,
        "method": method,
        "variants": variants,
        "strength": 1 if options.strength is None else options.strength,
        "set": parse_settings(settings or ()),
        "gray": None if gray is None else parse_spot(gray),
    }
    check_options(series=series, **arguments)
    preloaded = preload(paths, PREVIEW_SIDE)  # before the slow imports

    from rehue.batch.run import Batch, SeriesJob
    from rehue.cli.report import run_and_report

    batch = Batch(paths, options, variants=variants, only_changed=only_changed, preloaded=preloaded)
    with connect(server, data) as client:
        if series:
            run_and_report(batch, SeriesJob(partial(client.measure, **arguments), client.plan_series), "Enhancing")
        else:
            run_and_report(batch, lambda source: client.enhance(source, **arguments), "Enhancing")


@with_batch_options
def apply(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="A file from --save-recipe.")],
    paths: Paths,
    options: BatchOptions,
) -> None:
    """Make a result again offline, or give its global part to other photos shot in the same light."""
    import rehue
    from rehue.batch.run import Batch
    from rehue.cli.report import run_and_report

    loaded = rehue.Recipe.load(recipe)
    check_strength(options.strength or 0, loaded.edit)
    job = partial(rehue.apply, loaded, strength=options.strength)
    run_and_report(Batch(paths, options, also_read=[recipe]), job, "Applying")
