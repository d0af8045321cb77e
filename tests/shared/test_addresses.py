import pytest

from rehue_shared.addresses import http_url, is_loopback, listen
from rehue_shared.errors import UsageError
from rehue_shared.folders import cache_folder, data_folder


def test_only_this_machine_is_loopback():
    assert all(map(is_loopback, ["127.0.0.1", "127.8.9.1", "::1", "localhost", "LocalHost"]))
    assert not any(map(is_loopback, ["", "0.0.0.0", "::", "192.0.2.1", "localhost.example", "127.0.0.1.example"]))


def test_a_busy_port_is_named():
    with listen("127.0.0.1", 0) as first:
        port = first.getsockname()[1]
        with pytest.raises(UsageError, match=f"Port {port} is in use"):
            listen("127.0.0.1", port)


def test_an_ipv6_address_is_bracketed():
    assert http_url("::1", 80, secure=True) == "https://[::1]:80"
    assert http_url("localhost", 80) == "http://localhost:80"


def test_folders_follow_the_environment_unless_it_is_empty(monkeypatch, tmp_path):
    monkeypatch.setenv("REHUE_DATA", str(tmp_path))
    monkeypatch.setenv("REHUE_CACHE", "")
    assert data_folder() == tmp_path
    assert cache_folder().is_absolute()
    assert "rehue" in cache_folder().parts
