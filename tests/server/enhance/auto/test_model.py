import numpy as np
import pytest

from rehue_server.enhance.auto import model
from rehue_server.enhance.auto.features import describe
from rehue_server.enhance.auto.model import MODEL_FILE, Model, default_model
from rehue_shared.color import to_floats
from rehue_shared.errors import StorageError


def test_the_shipped_model_is_small_and_is_written_as_it_was_read():
    assert len(MODEL_FILE.read_bytes()) < 2 * 2**20
    assert default_model().to_bytes() == MODEL_FILE.read_bytes()


def test_the_shipped_model_was_trained_on_todays_features():
    shipped = default_model()
    features = shipped.network.standardize(describe(to_floats(shipped.cores[::20])))
    np.testing.assert_allclose(features, shipped.features[::20], atol=0.02)


def test_a_newer_model_is_refused(monkeypatch):
    shipped = default_model()
    with monkeypatch.context() as patch:
        patch.setattr(model, "VERSION", 2)
        newer = shipped.to_bytes()
    with pytest.raises(StorageError, match="version 2"):
        Model.from_bytes(newer)
