"""Servers in a thread of the test's process: real sockets without the start-up time, and open to patching."""

import shutil
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
import uvicorn

from rehue_server.api.app import create_app
from rehue_server.api.protocol import BoundedProtocol
from rehue_server.settings import Settings
from rehue_server.tokens import Tokens
from rehue_shared.addresses import listen
from support.bodies import stocked_folder


@dataclass(frozen=True)
class Served:
    url: str
    port: int
    data: Path
    http: httpx.Client
    tokens: Tokens
    """Through a connection of its own to the store, as `rehue-server token` has."""

    def bearer(self, name, **options):
        return {"Authorization": f"Bearer {self.tokens.add(name, **options)}"}


@contextmanager
def threaded_server(data, **options):
    settings = Settings(data=data, **options)
    # No patience with idle connections, so that every test fails if uvicorn's own timer is left running.
    config = uvicorn.Config(
        create_app(settings), http=BoundedProtocol, ws="none", log_config=None, timeout_keep_alive=0
    )
    server = uvicorn.Server(config)
    with listen("127.0.0.1", 0) as listener, settings.open_store() as store:
        port = listener.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False) as http:
                yield Served(url, port, data, http, Tokens(store.documents))
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def stock(tmp_path_factory):
    return stocked_folder(tmp_path_factory.mktemp("stock"))


@pytest.fixture
def serve(stock, tmp_path):
    """Start a server with the given settings, on a fresh copy of a small library."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            threaded_server(shutil.copytree(stock, tmp_path / "data"), **options)
        )


@pytest.fixture
def served(serve):
    return serve()


@pytest.fixture(scope="session")
def shared(stock, tmp_path_factory):
    """One server with no token, for the tests that change nothing."""
    with threaded_server(shutil.copytree(stock, tmp_path_factory.mktemp("shared") / "data")) as server:
        yield server
