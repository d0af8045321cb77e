"""How the time grows with a page of cards, a series and a catalog."""

import shutil
from functools import partial
from itertools import count
from pathlib import Path

import pyvips

import rehue
from benchmarks.harness import Table, race
from benchmarks.speed.bench import QUALITY, Bench, variations

_CARD, _PAGE, _CARD_SET = "cards-made_000.jpg", "pages-made_002.jpg", "dsk-*"
_USUAL_FRAMES = 10
_FRAME_SIZE = (1000, 750)
_COLUMNS = ("sku", "title", "set", "price")


def cards(bench: Bench) -> Table:
    folder = bench.setup.data / "wild/restore"
    counted: dict[str, tuple[int, int]] = {}

    def crop_each(client: rehue.Client, photo: Path) -> None:
        result = client.restore(photo, each=True)
        for crop in result.crops:
            crop.save(bench.out, quality=QUALITY, overwrite=True)
        counted[photo.name] = len(result.crops), result.traffic.bytes_up + result.traffic.bytes_down

    photos = [_at_twelve_megapixels(bench, folder / "photos" / name) for name in (_CARD, _PAGE)]
    references = sorted((folder / "references").glob(_CARD_SET))
    with rehue.Client(data=bench.scratch / "cards") as client:
        client.references.add_files(references)
        times = race({photo.name: partial(crop_each, client, photo) for photo in photos}, rounds=bench.rounds // 2)
    one, page = ((*counted[photo.name], times[photo.name]) for photo in photos)
    return Table(
        "A page of cards",
        "`restore(each=True)` on a 12 MP JPEG in a warm process, with every crop saved, among the "
        f"{len(references)} cards of one set. The targets are 24 times one card's bytes and time, and 4 seconds.",
        ("Photo", "Cards found", "Bytes, both ways", "Seconds"),
        [("One card", *one), ("A page", *page), ("Ratio", *(a / b for a, b in zip(page, one, strict=True)))],
    )


def tenfold(bench: Bench) -> Table:
    rows = [("A series, frames", *_series(bench)), ("A catalog, rows", *_catalog(bench))]
    return Table(
        "Ten times the usual",
        "A series is `enhance(series=True)` on frames of one scene, each 0.75 MP, with every result saved. A catalog "
        f"of {len(_COLUMNS)} columns is stored anew for references that the library has.",
        ("Work", "Usual", "Seconds", "Ten times", "Seconds", "Ratio"),
        [(work, size, usual, 10 * size, large, large / usual) for work, size, usual, large in rows],
    )


def _series(bench: Bench) -> tuple[int, float, float]:
    frames = variations(bench.photo(bench.shots[0], "dull", _FRAME_SIZE), 10 * _USUAL_FRAMES)

    def enhance(size: int) -> None:
        for result in bench.client.enhance(frames[:size], series=True):
            result.save(bench.out, quality=QUALITY, overwrite=True)

    times = race({"usual": partial(enhance, _USUAL_FRAMES), "large": partial(enhance, len(frames))}, rounds=1)
    return _USUAL_FRAMES, times["usual"], times["large"]


def _catalog(bench: Bench) -> tuple[int, float, float]:
    with rehue.Client(data=shutil.copytree(bench.setup.library(), bench.scratch / "catalogued")) as client:
        names, editions = [reference.name for reference in client.references], count()

        def store(size: int) -> None:
            values = ",".join(f"{column} {next(editions)}" for column in _COLUMNS)
            lines = [",".join(["file", *_COLUMNS]), *(f'"{name}",{values}' for name in names[:size])]
            client.references.apply_catalog("\n".join(lines).encode())

        size = len(names) // 10
        times = race({"usual": partial(store, size), "large": partial(store, 10 * size)}, rounds=1)
    return size, times["usual"], times["large"]


def _at_twelve_megapixels(bench: Bench, photo: Path) -> Path:
    image = pyvips.Image.new_from_file(str(photo))
    scale = (12e6 / (image.width * image.height)) ** 0.5
    return bench.photo(photo, size=(round(scale * image.width), round(scale * image.height)))
