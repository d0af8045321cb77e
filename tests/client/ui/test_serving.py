import io
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import httpx
import psutil
import pytest
import segno

from rehue.ui import serve, serving
from rehue_shared.addresses import listen
from rehue_shared.errors import UsageError


@pytest.fixture
def interfaces(monkeypatch):
    addresses = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "unplugged": "192.168.9.9",
        "wlan0": "192.168.1.20",
        "unconfigured": "169.254.3.3",
    }
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in addresses.items()}
    states = {name: SimpleNamespace(isup=name != "unplugged") for name in addresses}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)


def test_the_command_prints_a_working_link_and_stops_quietly():
    command = [sys.executable, "-m", "rehue", "ui", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().split()[-1]
            assert link.startswith("http://127.0.0.1:")
            assert "<title>rehue</title>" in httpx.get(link, timeout=60, trust_env=False).text
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == ""
            assert process.returncode == 0
        finally:
            process.kill()


def test_a_busy_port_is_a_clear_error(client):
    with listen("127.0.0.1", 0) as taken, pytest.raises(UsageError, match=r"in use.*--port"):
        serve(client, port=taken.getsockname()[1])


@pytest.mark.usefixtures("interfaces")
def test_an_open_page_prints_links_and_the_code_of_the_home_network(capsys):
    serving.announce("0.0.0.0", 8471, "abc")
    printed = capsys.readouterr().out
    links = [word for word in printed.split() if word.startswith("http://")]
    assert links == [f"http://{host}:8471/?secret=abc" for host in ["127.0.0.1", "192.168.1.20", "172.17.0.1"]]
    code = io.StringIO()
    segno.make_qr(links[1], error="L").terminal(code, compact=True, border=2)
    assert code.getvalue() in printed


@pytest.mark.usefixtures("interfaces")
def test_the_code_is_printed_to_an_output_with_a_windows_code_page(monkeypatch):
    redirected = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", redirected)
    serving.announce("0.0.0.0", 8471, "abc")
    redirected.flush()
    assert "█" in redirected.buffer.getvalue().decode()


@pytest.fixture
def secrets(monkeypatch):
    """The secret of each app that is made. None of them runs."""
    made = []
    monkeypatch.setattr(serving, "listen", lambda _host, port: listen("127.0.0.1", port))
    monkeypatch.setattr(serving, "create_app", lambda _client, secret, origins: made.append(secret))
    monkeypatch.setattr(serving.uvicorn, "Config", lambda *_, **__: None)
    monkeypatch.setattr(serving.uvicorn, "Server", lambda _config: SimpleNamespace(run=lambda _sockets: None))
    return made


def test_any_address_but_loopback_gets_a_new_secret(client, monkeypatch, secrets):
    monkeypatch.setattr(serving, "is_loopback", lambda _address: False)
    for _ in range(2):
        serve(client, host="0.0.0.0", port=0)
    assert secrets[0] != secrets[1]
    assert len(secrets[0]) >= 22


def test_a_lasting_secret_guards_loopback_and_is_shown_on_a_terminal_only(client, monkeypatch, secrets, capsys):
    monkeypatch.setenv("REHUE_UI_SECRET", "one&only")
    serve(client, port=0)
    assert "only" not in capsys.readouterr().out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    serve(client, port=0)
    assert "/?secret=one%26only\n" in capsys.readouterr().out
    assert secrets == ["one&only"] * 2
