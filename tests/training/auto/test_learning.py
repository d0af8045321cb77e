import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the dependency group `train`")

from rehue_server.enhance.auto.features import extract_features  # noqa: E402
from rehue_server.enhance.auto.model import Model  # noqa: E402
from rehue_server.enhance.auto.network import choose_settings  # noqa: E402
from rehue_shared.adjustment.controls import STRIDES, adjust_planes, bounded  # noqa: E402
from rehue_shared.color import to_floats  # noqa: E402
from rehue_shared.signature.core import Core  # noqa: E402
from training.auto.__main__ import Run  # noqa: E402
from training.auto.examples import Maker  # noqa: E402
from training.auto.learning import Schedule, Weights, learn_mending, read_cores  # noqa: E402


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def test_training_renders_as_the_product_does():
    rng = np.random.default_rng(0)
    arrays = rng.random((20, 3, 30), "f4"), bounded(rng.normal(0, 2 * STRIDES, (20, 15))), rng.random((20, 1, 30), "f4")
    assert adjust_planes(*map(torch.from_numpy, arrays), torch).numpy() == pytest.approx(
        adjust_planes(*arrays), abs=1e-4
    )


def test_a_short_training_mends_unseen_faults(photos):
    maker, rng = Maker(photos), np.random.default_rng(0)
    seen, unseen = maker.examples("flat", 200, rng), maker.examples("flat", 40, rng)
    schedule = Schedule(steps=200, batch=24, width=32, depth=1, rate=0.005)
    network = learn_mending(seen, read_cores(seen.cores, extract_features), schedule, Weights(), 0)
    pixels, targets, masks = np.split(to_floats(unseen.pixels[:, 0]), [3, 6], axis=1)
    results = adjust_planes(pixels, choose_settings([network], Core.from_codes(unseen.cores[:, 0])), masks)
    assert np.abs(results - targets).mean() < 0.7 * np.abs(pixels - targets).mean()


def test_a_run_is_seeded_and_resumes_from_its_cache(photos, tmp_path, monkeypatch):
    monkeypatch.setattr("training.auto.__main__.GOOD", {"high": 1})
    monkeypatch.setattr("training.auto.__main__.SPOILED", {"flat": 2})

    def run(seed):
        return Run(photos, photos, seed, scale=0, cache=tmp_path).train()[0].to_bytes()

    first, other = run(1), run(2)
    monkeypatch.delattr(Maker, "examples")
    assert run(1) == first != other
    assert Model.from_bytes(first).to_bytes() == first
