"""The main paths as ratios to their floors and peers, and every other path at three sizes."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from color_matcher import ColorMatcher

import rehue
from benchmarks.harness import CORES, Plot, Setup, Table, race, rehue_command
from rehue.demo.server import temporary_server
from rehue.enhance.adjustments import PREVIEW_SIDE, find_adjustments
from rehue_shared.choices import Method
from rehue_shared.images import open_image
from rehue_shared.parallel import in_order

QUALITY = 92  # of the inputs and of every output, so that all encode the same amount
FOLDER_PHOTOS = 24
SIZES = {"0.3 MP": (640, 480), "12 MP": (4000, 3000), "48 MP": (8000, 6000)}
BARE_SCRIPT = "import sys, cv2; cv2.imwrite(sys.argv[2], cv2.imread(sys.argv[1]), [cv2.IMWRITE_JPEG_QUALITY, 92])"

Row = Sequence[str | float]


def run(setup: Setup) -> list[Table | Plot]:
    """Time the paths."""
    with TemporaryDirectory(dir=setup.work) as scratch, rehue.Client(data=setup.library()) as client:
        bench = _Bench(setup, client, Path(scratch))
        rows = [*bench.warm(), *bench.cold(), *bench.folder(), *bench.server()]
        main = Table(
            "Beside floors and peers",
            f"A 12 MP sRGB JPEG that really gets changed, with {client.references.page().total:,} references. Median "
            f"wall time, the jobs taking turns; every JPEG is written at quality {QUALITY}. The floor is OpenCV's "
            "`imread` and `imwrite`. MKL includes them, and is handed the right reference.",
            ("Path", "rehue, ms", "Beside", "ms", "Ratio", "Target"),
            rows,
        )
        return [main, bench.everything_else()]


class _Bench:
    def __init__(self, setup: Setup, client: rehue.Client, scratch: Path) -> None:
        self.setup, self.client, self.scratch = setup, client, scratch
        self.out = scratch / "out.jpg"
        self.rounds = 9 if setup.full else 3
        self.shots = sorted((setup.data / "restore/full-size").iterdir())
        self.photo, self.dull = self._photos(self.shots[0], SIZES["12 MP"])
        self.reference = self._reference(self.photo)

    def warm(self) -> list[Row]:
        times = race(
            {
                "bare dull": partial(self._bare, self.dull),
                "enhance": partial(self._save, self.client.enhance, self.dull),
                "bare": partial(self._bare, self.photo),
                "restore": partial(self._save, self.client.restore, self.photo),
                "mkl": self._mkl,
            },
            rounds=self.rounds,
        )
        return [
            _row("Enhance, file to file", times["enhance"], "the floor", times["bare dull"], "≤ 2"),
            _row("Restore, file to file", times["restore"], "the floor", times["bare"], "≤ 3"),
            _row("Restore, file to file", times["restore"], "color-matcher's MKL", times["mkl"], "≤ 0.25"),
        ]

    def cold(self) -> list[Row]:
        rows = []
        for job, photo in (("enhance", self.dull), ("restore", self.photo)):
            bare = partial(_call, sys.executable, "-c", BARE_SCRIPT, photo, self.out)
            times = race({"rehue": partial(self._cli, job, photo, self.out), "bare": bare}, rounds=self.rounds)
            rows.append(_row(f"Cold CLI, {job}", times["rehue"], "the floor as a script", times["bare"], "≤ 3"))
        return rows

    def folder(self) -> list[Row]:
        folder, out = self.scratch / "folder", self.scratch / "folder-out"
        folder.mkdir()
        out.mkdir()
        dull = [self._photos(shot, SIZES["12 MP"])[1] for shot in self.shots]
        count = FOLDER_PHOTOS if self.setup.full else FOLDER_PHOTOS // 3
        photos = [Path(shutil.copy(dull[n % len(dull)], folder / f"{n}.jpg")) for n in range(count)]

        def magick(operator: str) -> None:
            def convert(photo: Path) -> None:
                _call("convert", "-limit", "thread", "1", photo, operator, "-quality", str(QUALITY), out / photo.name)

            list(in_order(convert, photos, threads=CORES))

        peers = {operator: partial(magick, operator) for operator in ("-normalize", "-auto-level")}
        times = race({"rehue": partial(self._cli, "enhance", folder, out), **peers}, rounds=self.rounds // 3)
        faster = min(peers, key=times.__getitem__)
        beside = f"ImageMagick `{faster}`, the faster, a process a core"
        return [_row(f"CLI, enhance a folder of {count}", times["rehue"], beside, times[faster], "≤ 0.5")]

    def server(self) -> list[Row]:
        preview = open_image(self.dull).preview(PREVIEW_SIDE)
        jobs: dict[str, Callable[[], object]] = {"decode": partial(cv2.imread, str(self.dull))}

        def record(method: Method, body: bytes) -> bytes:
            jobs[method] = partial(self.client.service.enhance, body)
            return self.client.service.enhance(body)

        for method in Method:
            find_adjustments(preview, ask=partial(record, method), method=method, style=None, variants=1)
        times = race(jobs, rounds=self.rounds)
        return [_row(f"Server time, `{one}`", times[one], "one decode", times["decode"], "≤ 0.5") for one in Method]

    def everything_else(self) -> Table:
        sizes = SIZES if self.setup.full else dict(list(SIZES.items())[:2])
        with temporary_server() as url, rehue.Client(url) as remote:
            columns = [self._at_size(size, remote) for size in sizes.values()]
        return Table(
            "Every path at three sizes",
            "Milliseconds from file to file through the Python API, embedded unless stated. The server behind HTTP "
            "holds one reference. The style learns from 20 copies of the photo.",
            ("Path", *sizes),
            [[path, *(1000 * column[path] for column in columns)] for path in columns[0]],
        )

    def _at_size(self, size: tuple[int, int], remote: rehue.Client) -> dict[str, float]:
        photo, dull = self._photos(self.shots[-1], size)
        restore, enhance, save = self.client.restore, self.client.enhance, self._save
        reference = self._reference(photo)
        remote.references.add("reference", reference, replace=True)
        recipe = restore(photo).recipe
        assert recipe

        def variants() -> None:
            best = enhance(dull, variants=3)
            for result in (best, *best.variants):
                result.save(self.out, quality=QUALITY, overwrite=True)

        jobs: dict[str, Callable[[], object]] = {
            "The floor": partial(self._bare, photo),
            "restore": partial(save, restore, photo),
            "restore over HTTP": partial(save, remote.restore, photo),
            "restore from a cold CLI": partial(self._cli, "restore", photo, self.out),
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
            "enhance from a cold CLI": partial(self._cli, "enhance", dull, self.out),
            "enhance `--method paper-3176`": partial(save, partial(enhance, method="paper-3176"), dull),
            "enhance `--variants 3`": variants,
        }
        times = race(jobs, rounds=self.rounds // 3)
        return times | race({"style train": partial(remote.styles.train, "timed", [photo] * 20)}, rounds=1)

    def _photos(self, shot: Path, size: tuple[int, int]) -> tuple[Path, Path]:
        """Return a camera's photo brought to `size`, and a dark, flat copy of it."""
        pixels = cv2.resize(np.asarray(cv2.imread(str(shot))), size, interpolation=cv2.INTER_CUBIC)
        photo, dull = (self.scratch / f"{shot.stem}-{size[0]}-{kind}.jpg" for kind in ("photo", "dull"))
        cv2.imwrite(str(photo), pixels, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])
        cv2.imwrite(str(dull), cv2.convertScaleAbs(pixels, alpha=0.55, beta=14), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])
        return photo, dull

    def _reference(self, photo: Path) -> Path:
        return self.setup.data / "restore/references" / Path(str(self.client.restore(photo).reference)).name

    def _bare(self, photo: Path) -> None:
        cv2.imwrite(str(self.out), np.asarray(cv2.imread(str(photo))), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])

    def _mkl(self) -> None:
        photo, reference = (cv2.imread(str(path)) for path in (self.photo, self.reference))
        matched = ColorMatcher().transfer(src=photo, ref=reference, method="mkl")
        cv2.imwrite(str(self.out), matched.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])

    def _save(self, job: Callable[[Path], rehue.Result], photo: Path) -> None:
        result = job(photo)
        if result.status not in ("restored", "enhanced"):
            raise RuntimeError(f"{photo} is {result.status}, so its time would say nothing.")
        result.save(self.out, quality=QUALITY, overwrite=True)

    def _cli(self, job: str, path: Path, out: Path) -> None:
        options = ("--overwrite", "--quality", str(QUALITY), "--data", self.setup.library())
        _call(*rehue_command(), job, path, "-o", out, *options)


def _call(*command: str | Path) -> None:
    subprocess.run(command, check=True, capture_output=True)


def _row(path: str, ours: float, beside: str, theirs: float, target: str) -> Row:
    return path, 1000 * ours, beside, 1000 * theirs, ours / theirs, target
