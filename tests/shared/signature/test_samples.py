import numpy as np

from rehue_shared.images import Preview
from rehue_shared.signature.samples import split_cells, visible_pixels


def test_cells_come_in_reading_order():
    cells = np.arange(27, dtype=np.uint8).reshape(3, 3, 3)
    assert np.array_equal(split_cells(cells.repeat(2, axis=0).repeat(2, axis=1)), cells.reshape(9, 1, 3).repeat(4, 1))


def test_transparent_pixels_take_the_colors_of_opaque_ones():
    pixels = np.array([[[9] * 3, [255] * 3], [[255] * 3, [70] * 3]], np.uint8)
    visible = visible_pixels(Preview(pixels, np.eye(2, dtype=bool)))
    assert visible[..., 0].tolist() == [[9, 9], [70, 70]]
    assert pixels.max() == 255
