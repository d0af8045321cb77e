from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rehue.corrections.enhancing import correction_for
from rehue.rendering import render_pixels
from rehue_server.enhance.paper.choice import choose_adjustments, propose
from rehue_server.enhance.paper.degradation import degrade
from rehue_server.enhance.paper.features import extract_features
from rehue_server.enhance.paper.formulation import METHODS
from rehue_server.enhance.paper.neighbors import nearest, to_vectors
from rehue_server.enhance.paper.sampling import LIMITS, sample_changes
from rehue_server.enhance.paper.steering import levels, steer
from rehue_server.enhance.style import default_style
from rehue_shared.choices import Method
from rehue_shared.color import delta_e, to_bytes, to_floats
from rehue_shared.images import Preview, open_image
from rehue_shared.signature.paper import PAPER_BYTES, PaperSignature, measure_paper
from support.pictures import FILES, dull, picture
from support.signatures import crop, example, grayed


def small(pixels):
    return open_image(pixels).preview(384).pixels


def choose(pixels, method=Method.PAPER_3176, variants=1):
    return choose_adjustments(measure_paper(Preview(pixels)), default_style().model, method, variants)


def change(before, after):
    first, second = levels(to_floats(np.stack([before, after])))
    return second / first - 1


def test_a_darkened_photo_retrieves_its_source_first():
    vectors = to_vectors(np.array([example(number).paper.descriptors for number in range(6)]))
    darkened = [measure_paper(Preview(crop(number) // 3 + 20)).descriptors for number in range(6)]
    assert nearest(to_vectors(np.array(darkened)), vectors)[:, 0].tolist() == [0, 1, 2, 3, 4, 5]


def test_sampling_is_dense_around_well_scored_neighbors():
    own, neighbors = np.array([0.5, 0.2, 0.4]), np.array([[0.95, 0.2, 0.4], [0.05, 0.2, 0.4]])
    for scores, direction in (([2, 1], 1), ([1, 2], -1)):
        changes = sample_changes(own, neighbors, np.array(scores))
        assert (direction * changes[:, 0] > 0).mean() >= 0.75
        assert (direction * changes[:, 0]).max() == 0.2
        assert (np.abs(changes) <= LIMITS).all()


def test_steering_changes_the_level_asked_for_and_no_other():
    samples, wanted = example(0).paper.samples, np.diag([0.1, -0.03, 0.1])
    _, painted = steer(samples, wanted, pivot=0.45)
    assert np.array([change(samples, to_bytes(version)) for version in painted]) == pytest.approx(wanted, abs=0.012)


@pytest.mark.parametrize("method", METHODS)
def test_the_original_and_150_to_250_other_candidates_are_ranked(method):
    candidates = propose(example(1).paper, default_style().model, method)
    assert candidates.adjustment(0).is_identity
    assert 150 <= len(np.unique(candidates.controls[1:], axis=0)) <= 250
    assert (
        np.abs(
            render_pixels(example(1).paper.samples, correction_for(candidates.adjustment(9)))
            - 1.0 * candidates.painted[9]
        ).max()
        <= 1
    )


@pytest.mark.parametrize("method", METHODS)
def test_dark_photos_come_closer_to_their_sources_within_the_limits(method):
    gains = []
    for name in FILES:
        good, poor = small(picture(name)), small(picture(name) // 2)
        (adjustment,) = choose(poor, method)
        assert choose(poor, method) == [adjustment]
        result = render_pixels(poor, correction_for(adjustment))
        assert (np.abs(change(poor, result)) <= LIMITS).all()
        before, after = (delta_e(to_floats(image[::4, ::4]), to_floats(good[::4, ::4])) for image in (poor, result))
        gains.append(float(before.mean() - after.mean()))
    assert np.mean(gains) > 0.5


@pytest.mark.parametrize("method", METHODS)
def test_the_shipped_style_ranks_good_above_dull_above_degraded(method):
    poor = small(dull("coffee"))
    versions = [small(picture("coffee")), poor, *to_bytes(degrade(to_floats(poor)))]
    scores = default_style().model.score(np.array([extract_features(Preview(pixels)) for pixels in versions]), method)
    assert scores[0] > scores[1]
    assert (scores[2:] < scores[1]).sum() >= 7


def test_variants_start_with_the_best_and_differ_visibly():
    pixels = crop(1)
    variants = choose(pixels, variants=3)
    assert len(variants) == 3
    assert variants[:1] == choose(pixels)
    for first, second in combinations(
        [to_floats(render_pixels(pixels, correction_for(variant))) for variant in variants], 2
    ):
        assert delta_e(first, second).mean() > 2


def test_a_gray_photo_stays_gray():
    pixels = grayed(crop(0)) // 2
    result = render_pixels(pixels, correction_for(choose(pixels)[0]))
    assert not np.ptp(result, axis=2).any()
    assert (result != pixels).any()


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_pixel_is_left_alone(level):
    (adjustment,) = choose(np.full((1, 1, 3), level, np.uint8), variants=4)
    assert adjustment.is_identity


@settings(max_examples=25)
@given(st.binary(min_size=1, max_size=50))
def test_any_bytes_are_a_signature_that_gets_an_answer(pattern):
    signature = PaperSignature.from_bytes((pattern * PAPER_BYTES)[:PAPER_BYTES])
    assert choose_adjustments(signature, default_style().model, Method.PAPER_2744, 2)


@pytest.mark.parametrize("method", METHODS)
def test_an_experts_retouch_outranks_the_original(real_data, method):
    def scores(folder):
        previews = (open_image(path).preview(384) for path in sorted((real_data / "enhance" / folder).iterdir()))
        return default_style().model.score(np.array([extract_features(preview) for preview in previews]), method)

    assert (scores("fivek-expert") > scores("fivek-input")).sum() >= 14
