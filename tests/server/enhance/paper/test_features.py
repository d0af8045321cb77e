import numpy as np
import pytest

from rehue.corrections.enhancing import correction_for
from rehue.rendering import render_pixels
from rehue_server.enhance.paper.features import VISUAL, extract_features, predict_features
from rehue_server.enhance.paper.formulation import constraints, score
from rehue_server.enhance.paper.hues import hue_edges
from rehue_shared.adjustment.paper import PaperAdjustment
from rehue_shared.choices import Method
from rehue_shared.images import Preview, open_image
from rehue_shared.signature.paper import measure_paper
from support.pictures import picture


def parts(features):
    return features[:VISUAL], *features[VISUAL:].reshape(4, 144)


def test_there_are_26_hue_bins_narrow_in_orange_and_wide_in_green():
    edges = hue_edges()
    assert (len(edges), edges[0], edges[-1]) == (27, 0, 360)
    widths = np.diff(edges)[np.digitize([30, 120], edges) - 1]
    assert widths.tolist() == [10, 40]


def test_the_features_of_one_color():
    pixels = np.full((30, 40, 3), (140, 90, 60), np.uint8)  # hue 22.5°, S 0.57, V 0.55
    hsv, brightness, contrast, saturation, sharpness = parts(extract_features(Preview(pixels)))
    assert hsv.reshape(26, 10, 10)[1, 5, 5] == hsv.sum() == 1
    assert brightness.reshape(9, 16)[:, 8].sum() == brightness.sum() == 9
    assert saturation.reshape(9, 16)[:, 9].sum() == saturation.sum() == 9
    assert contrast.max() < 1e-3
    assert sharpness == pytest.approx(1 / 64**2)  # the mean alone


@pytest.mark.parametrize("controls", [{"brightness": 1.6, "contrast": 1.3}, {"contrast": 0.7, "brightness": 0.7}])
def test_the_signature_predicts_how_an_adjustment_changes_each_feature(controls):
    preview, adjustment = open_image(picture("coffee")).preview(384), PaperAdjustment(**controls)
    signature = measure_paper(preview)
    predicted = predict_features(signature, render_pixels(signature.samples, correction_for(adjustment))[None])[0]
    before, after = (
        extract_features(preview),
        extract_features(Preview(render_pixels(preview.pixels, correction_for(adjustment)))),
    )
    for error, change in zip(parts(predicted - after), parts(before - after), strict=True):
        assert np.linalg.norm(error) < 0.8 * np.linalg.norm(change)
    assert parts(predicted)[2].mean() == pytest.approx(parts(after)[2].mean(), rel=0.05)  # contrast


@pytest.mark.parametrize(("method", "shape"), [(Method.PAPER_3176, (5, 3176)), (Method.PAPER_2744, (20, 2744))])
def test_a_score_is_the_mean_of_the_rows_that_the_svm_sees(method, shape):
    random = np.random.default_rng(0)
    features, weights = random.random((5, 3176), np.float32), random.random(shape[1], np.float32)
    rows = constraints(features, method)
    assert rows.shape == shape
    assert score(features, weights, method) == pytest.approx((rows @ weights).reshape(5, -1).mean(axis=1), rel=1e-4)
