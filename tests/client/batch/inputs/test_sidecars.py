from pathlib import Path

import pytest

from rehue.batch.inputs.sidecars import Siblings

LONG = "A long name that Takeout cuts at its own length"


@pytest.mark.parametrize(
    ("photo", "sidecar", "beside_output"),
    [
        ("IMG.HEIC", "IMG.MOV", "new.MOV"),
        ("IMG.jpg", "img.mp4", "new.mp4"),
        ("IMG.jpg", "IMG.xmp", "new.xmp"),
        ("IMG.jpg", "IMG.jpg.xmp", "new.png.xmp"),
        ("IMG.jpg", "IMG.jpg.json", "new.png.json"),
        ("IMG.jpg", "IMG.jpg.supplemental-me.json", "new.png.supplemental-metadata.json"),
        ("IMG(1).jpg", "IMG.jpg.supplemental-metadata(1).json", "new.png.supplemental-metadata.json"),
        ("IMG-edited.jpg", "IMG.jpg.json", "new.png.supplemental-metadata.json"),
        (f"{LONG}.jpg", f"{LONG[:46]}.json", "new.png.supplemental-metadata.json"),
    ],
)
def test_a_sidecar_is_found_and_takes_the_outputs_name(tmp_path, photo, sidecar, beside_output):
    for name in (photo, sidecar, "IMG2.MOV", "IMG.png.json", "IMG.jpg(2).json"):
        (tmp_path / name).touch()
    [found] = Siblings().sidecars(tmp_path / photo)
    assert (found.path.name, found.beside(Path("new.png")).name) == (sidecar, beside_output)
