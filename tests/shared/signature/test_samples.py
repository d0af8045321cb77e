import numpy as np

from rehue_shared.color import luma
from rehue_shared.images import Preview
from rehue_shared.signature.samples import sample_colors, visible_pixels
from support.pictures import picture


def test_cells_come_in_reading_order():
    cells = np.arange(27, dtype=np.uint8).reshape(3, 3, 3)
    samples = sample_colors(Preview(cells.repeat(20, axis=0).repeat(30, axis=1)), 5)
    assert np.array_equal(samples, cells.reshape(9, 1, 3).repeat(5, axis=1))


def test_samples_are_real_pixels_from_dark_to_bright():
    pixels = picture("cat")
    samples = sample_colors(Preview(pixels), 12)
    assert (np.diff(luma(samples)) >= 0).all()
    assert set(map(tuple, samples.reshape(-1, 3))) <= set(map(tuple, pixels.reshape(-1, 3)))


def test_transparent_pixels_take_the_colors_of_opaque_ones():
    pixels = np.array([[[9] * 3, [255] * 3], [[255] * 3, [70] * 3]], np.uint8)
    visible = visible_pixels(Preview(pixels, np.eye(2, dtype=bool)))
    assert visible[..., 0].tolist() == [[9, 9], [70, 70]]
    assert pixels.max() == 255
