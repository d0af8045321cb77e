import cv2
import numpy as np

from rehue.rendering.color_cache import ColorCache


def scrambled(colors):
    assert colors.shape[1] <= 500
    return [cv2.cvtColor(colors[..., ::-1] * np.uint8(factor), cv2.COLOR_RGB2RGBA) for factor in (3, 7)]


def test_no_color_gets_the_entry_of_another_or_an_empty_one():
    cache = ColorCache(scrambled, results=2, batch=500)
    pixels = np.random.default_rng(0).integers(0, 256, (1200, 500, 3), np.uint8)  # more colors than slots
    pixels[0, :2] = [[0], [255]]
    for part in (pixels, pixels[::-1, 7:300]):
        (first, second), expected = cache.look_up(part), scrambled(part)
        assert np.array_equal(first[..., :3], expected[0][..., :3])
        assert np.array_equal(second, expected[1])


def test_a_color_that_was_seen_is_not_computed_again():
    batches = []
    cache = ColorCache(lambda colors: batches.append(colors) or scrambled(colors), results=2, batch=500)
    pixels = np.random.default_rng(0).integers(90, 120, (40, 50, 3), np.uint8)
    cache.look_up(pixels)
    cache.look_up(pixels[::-1])
    assert len(batches) == 1
