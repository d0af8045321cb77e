"""`rehue-server`, in this process. tests/end_to_end/test_server_process.py runs it as a server."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from rehue_server import cli
from rehue_server.service import LocalService
from rehue_server.settings import Settings
from rehue_server.store import open_store
from rehue_server.store.sqlite.file import DATABASE
from rehue_server.styles.ledger import Published
from rehue_server.styles.storage import StyleStorage
from rehue_server.tokens import Tokens
from rehue_shared import errors
from rehue_shared.addresses import listen
from rehue_shared.wire.match import is_match
from support.bodies import match_body, stocked_folder
from support.stores import contents, run_sql


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return stocked_folder(tmp_path_factory.mktemp("stock"))


@pytest.fixture
def data(stock, tmp_path):
    return shutil.copytree(stock, tmp_path / "data")


@pytest.fixture
def command(data, monkeypatch, capsys):
    """Run a command on the data folder, and return its exit status, its output and its notes."""
    monkeypatch.setattr(os, "environ", {**os.environ, "REHUE_DATA": str(data)})

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["rehue-server", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_help_loads_nothing_heavy():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "rehue_server", "--help"], capture_output=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.decode().splitlines()}
    assert (run.returncode, "typer" in loaded) == (0, True)
    assert not loaded & {"numpy", "cv2", "faiss", "sklearn", "pydantic", "fastapi"}


@pytest.mark.parametrize("arguments", ["run", "token list", "check", "backup copy", "retrain", "migrate"])
def test_a_thin_install_names_the_extra(command, monkeypatch, arguments):
    monkeypatch.setattr(errors, "find_spec", lambda module: module != "faiss")
    status, _, notes = command(*arguments.split())
    assert (status, "'server' extra" in notes) == (2, True)


def test_tokens_are_added_listed_and_revoked(command, data):
    status, secret, _ = command("token", "add", "root", "--admin")
    with open_store(data) as store:
        assert (status, Tokens(store.documents).identify(secret.removesuffix("\n")).admin) == (0, True)
    assert command("token", "add", "root")[0] == 1
    listed = command("token", "list", "--json")[1]
    assert json.loads(listed).keys() == {"name", "admin", "created"}
    assert command("token", "list")[1].split()[1:] == ["admin", "root"]
    assert "refuses everyone" in command("token", "revoke", "root")[2]
    assert command("token", "revoke", "root")[0] == 1


def test_the_first_token_names_its_library_and_the_styles_that_it_leaves_behind(command, data):
    with open_store(data) as store:
        StyleStorage.of(store.documents, "").change(
            lambda ledger: ledger.styles.update(warm=Published(file="", photos=10))
        )
    first, second = (command("token", "add", name)[2] for name in ("ann", "bob"))
    assert (str(data) in first, "--keep-styles" in first, "--keep-styles" in second) == (True, True, False)


def test_no_token_means_no_address_but_loopback(command, monkeypatch):
    monkeypatch.setattr("rehue_server.api.launch.listen", lambda *_: pytest.fail("It went on to listen."))
    status, _, notes = command("run", "--host", "0.0.0.0")
    assert (status, "rehue-server token add" in notes) == (2, True)


def test_a_busy_port_is_a_clear_error(command, monkeypatch):
    monkeypatch.setattr("uvicorn.Config.configure_logging", lambda _: None)
    with listen("127.0.0.1", 0) as taken:
        status, output, notes = command("run", "--port", taken.getsockname()[1])
    assert (status, output, "is in use" in notes) == (2, "", True)


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [("PORT", "70000", "port"), ("WORKERS", "many", "workers"), ("TLS_CERT", __file__, "PEM certificate")],
)
def test_a_wrong_setting_is_named(command, variable, value, words):
    os.environ[f"REHUE_{variable}"] = value
    status, _, notes = command("run")
    assert (status, words in notes) == (2, True)


def test_options_win_over_the_environment(monkeypatch):
    for name, value in {"PORT": "1", "WORKERS": "3", "OPENSEARCH_URL": "", "OPENSEARCH_PASSWORD": "hidden"}.items():
        monkeypatch.setenv(f"REHUE_{name}", value)
    settings = Settings.load(port=2, workers=None)
    assert (settings.port, settings.processes, settings.opensearch) == (2, 3, None)
    assert Settings.load(opensearch_url="http://localhost:9200").opensearch.password == "hidden"
    assert "hidden" not in repr(settings)


def test_a_backup_is_a_library_that_can_be_retrained(command, tmp_path):
    copy = tmp_path / "copy"
    assert command("backup", copy)[:2] == (0, f"References copied to {copy}: 2.\n")
    assert command("backup", copy)[0] == 2
    with closing(LocalService(open_store(copy))) as service:
        assert is_match(service.match(match_body()))
    assert command("retrain", "--data", copy)[1].startswith("References indexed: 2,")
    assert command("check", "--data", copy)[:2] == (0, "References checked: 2. Problems: none.\n")


def test_check_and_backup_fail_on_a_damaged_image(command, data, tmp_path):
    run_sql(data, "UPDATE images SET file = x'00'")
    for arguments in (["check"], ["backup", tmp_path / "copy"]):
        status, output, _ = command(*arguments)
        assert (status, "Problem: 'coffee.jpg'" in output) == (1, True)
    assert (tmp_path / "copy" / DATABASE).exists()


@pytest.mark.parametrize("arguments", ["check", "backup copy", "run", "retrain", "token add ann"])
def test_an_emptied_database_is_refused_untouched(command, data, arguments):
    (data / DATABASE).write_bytes(b"")
    before = contents(data)
    status, _, notes = command(*arguments.split())
    assert (status, "is damaged" in notes, contents(data)) == (1, True, before)


@pytest.mark.parametrize("arguments", ["check", "backup copy", "retrain", "token list", "token revoke ann"])
def test_a_mistyped_folder_is_not_taken_for_an_empty_library(command, tmp_path, arguments):
    status, _, notes = command(*arguments.split(), "--data", tmp_path / "typo")
    assert (status, "no library in" in notes, (tmp_path / "typo").exists()) == (2, True, False)


@pytest.mark.parametrize("to", ["opensearch", "sqlite"])
def test_migrate_copies_in_the_direction_asked(command, monkeypatch, data, tmp_path, to):
    assert "REHUE_OPENSEARCH_URL" in command("migrate", "--to", to)[2]
    os.environ["REHUE_OPENSEARCH_URL"] = "a folder stands in"
    cluster, folder = (tmp_path / "new", data) if to == "opensearch" else (data, tmp_path / "new")
    monkeypatch.setattr("rehue_server.settings.open_store", lambda path, asked: open_store(cluster if asked else path))
    assert command("migrate", "--to", to, "--data", folder)[1].startswith("References verified: 2 (2 copied)")
