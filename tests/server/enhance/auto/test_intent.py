from importlib.resources import files

import cv2
import numpy as np
import pytest

from rehue_server.enhance.auto import choose_adjustments
from rehue_server.enhance.auto.intent import meant
from rehue_shared.color import to_bytes, to_floats, to_linear, to_srgb
from rehue_shared.images import open_image
from rehue_shared.signature.core import CORE_SIDE, measure_core
from support.pictures import picture


def core(image):
    return measure_core(open_image(image).preview(CORE_SIDE))


def exposed(pixels, gain, veil=0):
    return to_bytes(to_srgb(to_linear(to_floats(pixels)) * np.float32(gain) + veil))


def screenshot(background, ink):
    pixels = np.full((400, 640, 3), background, np.uint8)
    for line in range(30, 380, 24):
        cv2.putText(pixels, "the quick brown fox jumps over it"[line % 7 :], (150, line), 0, 0.6, ink, 2)
    cv2.rectangle(pixels, (520, 360), (620, 385), (40, 110, 220), -1)
    return pixels


def night():
    pixels = exposed(picture("coffee"), 0.1)
    for left in range(40, 560, 70):
        cv2.circle(pixels, (left, 250), 7, (255, 245, 220), -1)
    return pixels


def sunset():
    ground = exposed(picture("motorcycle"), [0.12, 0.07, 0.04])
    sky = np.linspace([0.75, 0.45, 0.3], [1, 0.6, 0.15], 350)[:, None].repeat(ground.shape[1], axis=1)
    return np.vstack([to_bytes(sky), ground])


MEANT = {
    "night": night,
    "sunset": sunset,
    "dark screenshot": lambda: screenshot((0, 43, 54), (131, 148, 150)),
    "nearly black screenshot": lambda: screenshot((22, 22, 28), (200, 200, 200)),
    "cream screenshot": lambda: screenshot((253, 246, 227), (101, 123, 131)),
    "gray page": (files("skimage") / "data/text.png").read_bytes,
}


@pytest.mark.parametrize("kind", MEANT)
def test_a_picture_that_looks_faulty_on_purpose_is_left_alone(kind):
    summary = core(MEANT[kind]())
    assert meant(to_floats(summary.colors)) == 1
    assert choose_adjustments(summary, None, 1)[0].is_identity


@pytest.mark.parametrize("name", ["astronaut", "coffee", "motorcycle"])
@pytest.mark.parametrize(("gain", "veil"), [(0.1, 0), (6, 0.05), (0.4, 0.3)], ids=["dark", "blown", "hazy"])
def test_a_fault_does_not_pass_as_meant(name, gain, veil):
    assert meant(to_floats(core(exposed(picture(name), gain, veil)).colors)) == 0


def test_dark_foliage_is_no_night_scene():
    assert meant(to_floats(core(night()[..., [1, 0, 2]]).colors)) == 0
