from contextlib import ExitStack

import pytest

import rehue
from rehue.ui.app import create_app
from rehue.ui.workspace import Workspace
from support.page import serving


@pytest.fixture
def client(tmp_path):
    with rehue.Client(data=tmp_path / "data") as client:
        yield client


@pytest.fixture
def serve(client):
    """Serve an app on a free loopback port, and return an HTTP client for it."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(serving(app))


@pytest.fixture(scope="module")
def _served():
    app = create_app(rehue.Client())
    with serving(app) as http:
        yield app, http


@pytest.fixture
def workspace(_served, client):
    """Tests share a server, and each gives it a new state."""
    workspace = _served[0].state.workspace = Workspace(client)
    return workspace


@pytest.fixture
def http(_served, workspace):
    return _served[1]
