"""Every path at three sizes, and the memory of the main ones."""

from collections.abc import Callable
from functools import partial

import rehue
from benchmarks.harness import Table, race
from benchmarks.memory import peak_megabytes
from benchmarks.speed.bench import QUALITY, TWELVE_MP, Bench, call, variations
from rehue.demo.server import temporary_server
from rehue_shared.images.orientation import Size

_SIZES = {"0.3 MP": (640, 480), "12 MP": TWELVE_MP, "48 MP": (8000, 6000)}
_FAVORITES = 12


def memory(bench: Bench) -> Table:
    shot = bench.shots[0]
    backlit = bench.photo(shot, "backlit", p3=True)
    commands = {
        "Enhance, global": bench.command("enhance", bench.photo(shot, "dull")),
        "Enhance, with a local lift, Display P3": bench.command(
            "enhance", backlit, bench.settings([backlit], lifted=True)
        ),
        "Restore": bench.command("restore", bench.photo(shot)),
    }
    return Table(
        "Memory",
        "The largest resident size of the command on one 12 MP JPEG, with the embedded server in the same process.",
        ("Job", "MB", "Target"),
        [(job, peak_megabytes(command), "≤ 200") for job, command in commands.items()],
    )


def every_path(bench: Bench) -> Table:
    sizes = _SIZES if bench.setup.full else dict(list(_SIZES.items())[:2])
    with temporary_server() as url, rehue.Client(url) as remote:
        columns = [_at_size(bench, size, remote) for size in sizes.values()]
    return Table(
        "Every path at three sizes",
        "Milliseconds from file to file through the Python API, embedded unless stated. The server behind HTTP "
        f"holds one reference. The style learns from {_FAVORITES} variations of the photo.",
        ("Path", *sizes),
        [[path, *(1000 * column[path] for column in columns)] for path in columns[0]],
    )


def _at_size(bench: Bench, size: Size, remote: rehue.Client) -> dict[str, float]:
    photo, dull = (bench.photo(bench.shots[-1], fault, size) for fault in ("none", "dull"))
    restore, enhance, save = bench.client.restore, bench.client.enhance, bench.save
    reference = bench.reference(photo)
    remote.references.add("reference", reference, replace=True)
    recipe = restore(photo).recipe
    assert recipe

    def variants() -> None:
        best = enhance(dull, variants=3)
        for result in (best, *best.variants):
            result.save(bench.out, quality=QUALITY, overwrite=True)

    jobs: dict[str, Callable[[], object]] = {
        "The floor": partial(bench.bare, photo),
        "restore": partial(save, restore, photo),
        "restore over HTTP": partial(save, remote.restore, photo),
        "restore from a cold CLI": partial(call, bench.command("restore", photo)),
        **{
            f"restore `--model {model}`": partial(save, partial(restore, model=model), photo)
            for model in ("global", "linear", "piecewise")
        },
        "the same, `--space lab`": partial(save, partial(restore, model="piecewise", space="lab"), photo),
        "restore `--rectify`": partial(save, partial(restore, rectify=True), photo),
        "restore `--reference`": partial(save, partial(restore, reference=reference), photo),
        "apply, a restore's recipe": partial(save, partial(rehue.apply, recipe), photo),
        "enhance": partial(save, enhance, dull),
        "enhance over HTTP": partial(save, remote.enhance, dull),
        "enhance from a cold CLI": partial(call, bench.command("enhance", dull)),
        "enhance `--set backlight=2`": partial(save, partial(enhance, set={"backlight": 2}), dull),
        "enhance `--gray`": partial(save, partial(enhance, gray=(0.5, 0.5)), dull),
        "enhance `--method paper-3176`": partial(save, partial(enhance, method="paper-3176"), dull),
        "enhance `--variants 3`": variants,
        "style train": partial(remote.styles.train, "timed", variations(photo, _FAVORITES)),
    }
    return race(jobs, rounds=1)
