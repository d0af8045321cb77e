"""`rehue demo`: restore and enhance the samples over HTTP, and show the pictures and the bytes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rehue.client import Client
from rehue.demo.gallery import gallery
from rehue.demo.samples import SAMPLES, Sample
from rehue.demo.server import temporary_server
from rehue.result import Result
from rehue.transport.traffic import Link, Traffic, meter_table
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Method
from rehue_shared.errors import RehueError
from rehue_shared.files import write_file
from rehue_shared.images import encode_pixels, open_image

PICTURE_SIDE = 640


def run_demo(folder: Path, server: str | None) -> None:
    """Write the demo's pictures into `folder`, using `server`, REHUE_SERVER or else a server of its own."""
    print("These photos are simulated: a made-up phone shoots the pictures that scikit-image ships.")
    with ExitStack() as stack:
        url = Client(server).server or stack.enter_context(temporary_server())
        client = stack.enter_context(Client(url))
        print(f"The server is {url}. No photo is sent to it.")
        _restore(client, [sample for sample in SAMPLES if sample.job == "restore"], folder)
        _enhance(client, [sample for sample in SAMPLES if sample.job == "enhance"], folder)
    print(f"\nOpen {folder / 'demo-restore.jpg'} and {folder / 'demo-enhance.jpg'}.")


def _restore(client: Client, samples: Sequence[Sample], folder: Path) -> None:
    print("\nRestore")
    with _references(client, samples):
        results = [client.restore(sample.photo()) for sample in samples]
    _show(samples, results, folder)
    rows = [
        {
            f"Before: {result.traffic.photo_bytes // 1000} KB, not uploaded": _before(result),
            "Reference, on the server": open_image(sample.reference()).preview(PICTURE_SIDE).pixels,
            f"After: {result.traffic}": result.preview(PICTURE_SIDE),
        }
        for sample, result in zip(samples, results, strict=True)
    ]
    write_file(folder / "demo-restore.jpg", encode_pixels(gallery(rows), "jpg"), overwrite=True)


def _enhance(client: Client, samples: Sequence[Sample], folder: Path) -> None:
    print("\nEnhance")
    results = [client.enhance(sample.photo()) for sample in samples]
    _show(samples, results, folder)
    rows = []
    for result in results:
        row = {"Before": _before(result)}
        for method in (Method.PAPER_3176, Method.PAPER_2744):
            by_paper = client.enhance(result.source, method=method)
            row[f"{method}: {by_paper.traffic}"] = by_paper.preview(PICTURE_SIDE)
        rows.append(row | {f"auto: {result.traffic}": result.preview(PICTURE_SIDE)})
    write_file(folder / "demo-enhance.jpg", encode_pixels(gallery(rows), "jpg"), overwrite=True)


@contextmanager
def _references(client: Client, samples: Sequence[Sample]) -> Iterator[None]:
    """Lend the samples' references to the library, and leave it as it was found."""
    with ExitStack() as stack:
        for sample in samples:
            if client.references.add(sample.reference_name, sample.reference()).status == "added":
                stack.callback(client.references.remove, sample.reference_name)
        yield


def _show(samples: Sequence[Sample], results: Sequence[Result], folder: Path) -> None:
    result_bytes = 0
    for sample, result in zip(samples, results, strict=True):
        if result.status == "no_match":
            raise RehueError(f"The sample {sample.name} was not recognized. {result.message}")
        write_file(folder / f"demo-{sample.name}.jpg", result.source.data or b"", overwrite=True)
        result_bytes += len(result.save(folder / f"demo-{sample.name}.rehue.jpg", overwrite=True).data)
        print(f"  {sample.name}: {result.message} {result.traffic}.")
    traffic = sum((result.traffic for result in results), Traffic())
    print(f"\n{meter_table(traffic, Link.G3, result_bytes=result_bytes)}")


def _before(result: Result) -> Bytes:
    return result.source.preview(PICTURE_SIDE).pixels
