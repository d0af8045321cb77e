import pytest

from rehue_server.enhance.auto import model
from rehue_server.enhance.auto.model import MODEL_FILE, Model, default_model
from rehue_shared.errors import StorageError


def test_the_shipped_model_is_small_and_is_written_as_it_was_read():
    assert len(MODEL_FILE.read_bytes()) < 3 * 2**20
    assert default_model().to_bytes() == MODEL_FILE.read_bytes()


def test_a_newer_model_is_refused(monkeypatch):
    shipped = default_model()
    with monkeypatch.context() as patch:
        patch.setattr(model, "VERSION", 99)
        newer = shipped.to_bytes()
    with pytest.raises(StorageError, match="version 99"):
        Model.from_bytes(newer)
