import sys

import numpy as np
import pytest

from rehue_server.enhance.auto.features import describe
from rehue_server.enhance.auto.model import Model
from rehue_shared.adjustment.controls import adjust
from rehue_shared.color import to_floats
from support.pictures import FILES, picture, saved
from training.auto.__main__ import main
from training.auto.examples import make_edited, make_examples
from training.auto.learning import Schedule, learn_network, learn_sliders


def test_a_short_training_mends_unseen_faults_and_tells_them_from_good_photos():
    rng, photos = np.random.default_rng(0), [picture(name)[::4, ::4] for name in FILES]
    schedule = Schedule(steps=250, hidden=(32,), faulty_a_step=32, good_a_step=16, rate=0.01)
    network = learn_network(*make_examples(photos, rng, views=200), rng, schedule)

    good, faulty = make_examples(photos, rng, views=30)
    settings, scores = network.read(to_floats(faulty.colors))
    probes, targets = to_floats(faulty.probes), to_floats(faulty.targets)
    assert np.abs(adjust(probes, settings) - targets).mean() < 0.6 * np.abs(probes - targets).mean()
    assert np.median(scores) > np.median(network.read(to_floats(good.colors))[1]) + 1


def test_a_short_training_guesses_the_sliders_of_unseen_edits():
    rng, photos = np.random.default_rng(0), [picture("astronaut")[::4, ::4]]
    sliders = learn_sliders(*make_edited(photos, rng, views=300), rng, Schedule(steps=200, hidden=(32,), rate=0.01))
    colors, sizes = make_edited(photos, rng, views=50)
    assert np.square(sliders.outputs(describe(to_floats(colors))) - sizes).mean() < 0.6 * np.square(sizes).mean()


@pytest.fixture
def train(tmp_path, monkeypatch):
    for name in ("cat", "coffee", "rocket"):
        (tmp_path / f"{name}.jpg").write_bytes(saved(picture(name)[::4, ::4]))
    (tmp_path / "held.csv").write_text("file,kind\nrocket.jpg,night\n")

    def run(seed):
        output = tmp_path / "model.npz"
        options = ["--hold-out", tmp_path / "held.csv", "--seed", seed, "--views", 6, "--steps", 3, "--output", output]
        monkeypatch.setattr(sys, "argv", ["train", *map(str, [tmp_path, *options])])
        main()
        return output.read_bytes()

    return run


def test_the_command_is_seeded_and_leaves_out_what_is_held_out(train):
    first = train(1)
    assert train(1) == first != train(2)
    assert len(Model.from_bytes(first).cores) == 2
