"""docs/operating/http.md and docs/operating/server.md against the server."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rehue_server.settings import Settings
from support.pictures import picture, saved, shot

DOCS = Path(__file__).parents[3] / "docs/operating"
HTTP = (DOCS / "http.md").read_text()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_examples_print_what_they_say(served, tmp_path):
    (tmp_path / "cover.jpg").write_bytes(saved(picture("motorcycle")))
    (tmp_path / "photo.jpg").write_bytes(saved(shot("motorcycle")))
    session = "".join(re.findall(r"```console\n(.*?)```", HTTP, re.S))
    steps = re.findall(r"^\$ (.*\n(?:>.*\n)*)((?:[^$].*\n)*)", session, re.M)
    script = "".join(re.sub(r"(?m)^> ?", "", command) + "printf '\\0'\n" for command, _ in steps)
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "REHUE_SERVER": served.url,
        "REHUE_TOKEN": served.tokens.add("reader", admin=True),
    }
    shell = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert shell.returncode == 0, shell.stdout + shell.stderr
    for (command, shown), printed in zip(steps, shell.stdout.split("\0")[:-1], strict=True):
        assert re.fullmatch(re.escape(shown.strip()).replace("…", ".*"), printed.strip()), command


def test_every_route_is_listed(shared):
    paths = shared.http.get("/openapi.json").json()["paths"]
    served = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert set(re.findall(r"`([A-Z]+) (/[^?`]+)", HTTP)) == served | {("GET", "/openapi.json")}


def test_every_setting_is_listed():
    text = (DOCS / "server.md").read_text()
    assert [name for name in Settings.model_fields if f"`REHUE_{name.upper()}`" not in text] == []
