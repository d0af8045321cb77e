import numpy as np
import pytest

from rehue_shared.images import Preview
from rehue_shared.signature.paper import PAPER_BYTES, PaperSignature, measure_paper
from support.pictures import picture
from support.signatures import crop, grayed


def test_bytes_keep_the_signature():
    signature = measure_paper(Preview(crop(0)))
    read = PaperSignature.from_bytes(signature.to_bytes())
    assert (read.samples == signature.samples).all()
    assert (read.descriptors == signature.descriptors).all()
    for name in ("contrast", "tone_shares", "sharpness"):
        assert getattr(read, name) == pytest.approx(getattr(signature, name), abs=0.002)


def test_samples_stand_for_their_cell_and_keep_no_order_but_brightness():
    pixels = picture("astronaut")[:384, :384]
    samples = measure_paper(Preview(pixels)).samples
    assert samples[5].mean(axis=0) == pytest.approx(pixels[128:256, 256:].mean(axis=(0, 1)), abs=3)
    assert (np.diff(samples.max(axis=2).astype(int)) >= 0).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 384), (384, 3)])
def test_any_shape_has_the_same_size(shape):
    pixels = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    assert len(measure_paper(Preview(pixels)).to_bytes()) == PAPER_BYTES


def test_what_lies_under_transparent_pixels_is_not_measured():
    pixels, opaque = crop(1), np.indices((96, 128))[1] < 70
    other = np.where(opaque[..., None], pixels, 255 - pixels)
    assert measure_paper(Preview(pixels, opaque)).to_bytes() == measure_paper(Preview(other, opaque)).to_bytes()


def test_gray_is_told_from_color():
    assert measure_paper(Preview(grayed(crop(0)))).is_gray
    assert not measure_paper(Preview(crop(0))).is_gray
