"""Draw the pictures of the README and the guide: python -m benchmarks.pictures

All are rehue's real results, on photos that the demo's simulated phone takes of pictures that scikit-image ships.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from skimage import data

from rehue import Client, Result
from rehue.demo.gallery import gallery
from rehue.demo.phone import shoot_frame, shoot_print
from rehue.demo.samples import SAMPLES
from rehue_shared.arrays import Bytes
from rehue_shared.images import encode_pixels

FOLDER = Path(__file__).parent.parent / "docs/guide/images"
SIDE = 640
ART = ("astronaut", "chelsea", "coffee", "hubble_deep_field", "rocket", "camera")  # public domain or CC0


def main() -> None:
    """Write every picture."""
    with TemporaryDirectory() as library, Client(data=library) as client:
        pictures = {"before-after": _both_jobs(client), "selling": _binder_page(client), "series": _series(client)}
    for name, rows in pictures.items():
        (FOLDER / f"{name}.jpg").write_bytes(encode_pixels(gallery(rows), "jpg", quality=85))


def _both_jobs(client: Client) -> Sequence[Mapping[str, Bytes]]:
    samples = {sample.name: sample for sample in SAMPLES}
    restored = client.restore(samples["astronaut"].photo(), reference=samples["astronaut"].reference())
    enhanced = client.enhance(samples["dim-cat"].photo())
    return [_pair("A print in lamplight", "restore", restored) | _pair("A dim photo", "enhance", enhanced)]


def _binder_page(client: Client) -> Sequence[Mapping[str, Bytes]]:
    cards = [_card(name) for name in ART]
    for number, card in enumerate(cards, 7):
        client.references.add(f"{number}.png", card, fields={"SKU": f"{number:03}"})
    pockets = [np.pad(card, ((14, 14), (14, 14), (0, 0)), constant_values=90) for card in cards]
    page = np.vstack([np.hstack(pockets[:3]), np.hstack(pockets[3:])])
    result = client.restore(shoot_print(page, np.random.default_rng(1)), each=True, pad="1:1")
    crops = {f"{crop.objects[0].fields['SKU']}-1.jpg": crop.preview(2 * SIDE) for crop in result.crops[:3]}
    return [{"page.jpg": _before(result)} | crops]


def _series(client: Client) -> Sequence[Mapping[str, Bytes]]:
    frames = [shoot_frame(data.astronaut(), np.random.default_rng(0), stops=stops) for stops in (-0.6, -1.4, -2)]
    results = list(enumerate(client.enhance(frames, series=True), 1))
    return [
        {f"Frame {number}": _before(result) for number, result in results},
        {f"Frame {number}, with --series": result.preview(SIDE) for number, result in results},
    ]


def _card(name: str) -> Bytes:
    art = cv2.resize(np.atleast_3d(getattr(data, name)()), (380, 400), interpolation=cv2.INTER_AREA)
    card = np.full((588, 420, 3), (232, 224, 205), np.uint8)
    card[70:470, 20:400] = np.atleast_3d(art)
    card = cv2.putText(card, name.replace("_", " ").title(), (22, 50), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (20, 20, 20), 2)
    return np.pad(card, ((16, 16), (16, 16), (0, 0)), constant_values=15)


def _pair(caption: str, job: str, result: Result) -> dict[str, Bytes]:
    return {caption: _before(result), f"rehue {job}: {result.traffic}": result.preview(SIDE)}


def _before(result: Result) -> Bytes:
    return result.source.preview(SIDE).pixels


if __name__ == "__main__":
    main()
