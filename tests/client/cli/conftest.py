import pytest

import rehue
from support.pictures import picture, saved


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def library_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    with rehue.Client(data=folder) as client:
        for name in ("astronaut", "coffee"):
            client.references.add(f"prints/{name}.jpg", saved(picture(name)))
    return folder


@pytest.fixture
def library(library_folder, monkeypatch):
    monkeypatch.setenv("REHUE_DATA", str(library_folder))


@pytest.fixture
def own_library(tmp_path, monkeypatch):
    monkeypatch.setenv("REHUE_DATA", str(tmp_path / "data"))


@pytest.fixture
def forget(tmp_path_factory, monkeypatch):
    """Call it to go on with an empty cache, as on another machine."""
    return lambda: monkeypatch.setenv("REHUE_CACHE", str(tmp_path_factory.mktemp("cache")))
