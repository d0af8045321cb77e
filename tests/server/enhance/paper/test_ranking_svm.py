from dataclasses import replace

import numpy as np
import pytest

from rehue_server.enhance.paper import ranking_svm
from rehue_server.enhance.paper.degradation import DEGRADATIONS, degrade
from rehue_server.enhance.paper.features import predict_features
from rehue_server.enhance.paper.formulation import METHODS
from rehue_server.enhance.paper.ranking_svm import train_ranker
from rehue_server.enhance.paper.steering import levels
from rehue_server.enhance.style import Style, pack_style
from rehue_shared.color import to_bytes, to_floats
from support.signatures import example


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    monkeypatch.setattr(ranking_svm, "_STEPS", (64, 64))


def signatures(numbers, gain=1.0):
    photos = [example(number).paper for number in numbers]
    return [replace(photo, samples=(photo.samples * gain).astype(np.uint8)) for photo in photos]


def scores(model, method, photos):
    return np.concatenate([model.score(predict_features(photo, photo.samples[None]), method) for photo in photos])


def test_each_degradation_moves_its_parameter_far():
    colors = to_floats(example(0).paper.samples)
    ratios = dict(zip(DEGRADATIONS, levels(degrade(colors)) / levels(colors[None]), strict=True))
    assert max(ratios["dim"][0], ratios["crushed"][0], ratios["flat"][1], ratios["drained"][2]) < 0.5
    assert min(ratios["blown"][0], ratios["washed out"][0], ratios["harsh"][1], ratios["garish"][2]) > 1.3


@pytest.mark.parametrize("likes_dark", [True, False])
def test_the_ranking_follows_the_photos_that_it_was_given(likes_dark):
    liked, disliked = (0.6, 1.0) if likes_dark else (1.0, 0.6)
    model = train_ranker(signatures(range(6), liked), signatures(range(6, 12), disliked))
    for method in METHODS:
        unseen = [scores(model, method, signatures(range(12, 18), gain)) for gain in (liked, disliked)]
        assert (unseen[0] > unseen[1]).sum() >= 5


def test_the_third_level_teaches_that_there_is_too_much():
    photos = signatures(range(12))
    versions = [predict_features(photo, to_bytes(degrade(to_floats(photo.samples)))) for photo in photos]

    def degraded_above_source(model):
        own = scores(model, METHODS[0], photos)
        return (np.array([model.score(features, METHODS[0]) for features in versions]) > own[:, None]).sum()

    assert degraded_above_source(train_ranker(photos)) < degraded_above_source(train_ranker(photos, three_levels=False))


def test_a_seed_gives_one_file_which_reads_back():
    first, again, other = (train_ranker(signatures(range(6)), seed=seed) for seed in (1, 1, 2))
    file = pack_style(paper=first.to_arrays())
    assert file == pack_style(paper=again.to_arrays()) != pack_style(paper=other.to_arrays())
    assert (Style(file).model.weights_2744 == first.weights_2744).all()
    assert (len(first.weights_3176), len(first.weights_2744)) == (3176, 2744)
