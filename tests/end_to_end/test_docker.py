"""The Dockerfile's install steps and the compose file's commands, run as plain processes on loopback."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

import httpx
import pytest
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def instructions(target):
    """Return the (keyword, argument) pairs of a stage of the Dockerfile, those of its parents first."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    stage = re.search(rf"^FROM (\S+) AS {re.escape(target)}\n(.*?)(?=^FROM|\Z)", text, re.M | re.S)
    return [*instructions(stage[1]), *re.findall(r"^([A-Z]+) (.*)", stage[2], re.M)] if stage else []


def needed(name, extras, seen):
    """Collect the installed distributions that a requirement brings."""
    for extra in {"", *extras}:
        if (name, extra) not in seen:
            seen.add((name, extra))
            for requirement in map(Requirement, distribution(name).requires or ()):
                if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
                    needed(requirement.name, requirement.extras, seen)
    return {name for name, _ in seen}


class Image:
    """A target of the Dockerfile, with a folder for its root. Volumes are shared through `volumes`."""

    def __init__(self, target, root, volumes):
        self.steps, self.root, self.volumes = instructions(target), root, volumes
        self.env = {name: value for name, value in os.environ.items() if name not in ("REHUE_DATA", "PYTHONPATH")}
        for keyword, argument in self.steps:
            if keyword == "COPY" and (copied := re.match(r"--from=(\S+)", argument)):
                self.install(instructions(copied[1]))
            elif keyword == "COPY":
                shutil.copy(ROOT / argument.split()[-2], self.place(argument.split()[-1]))
            elif keyword == "ENV":
                pairs = self.place(argument).replace("$PATH", os.defpath).split()
                self.env.update(pair.split("=") for pair in pairs)

    def place(self, text):
        text = text.replace("/opt/rehue", f"{self.root}/rehue")
        return re.sub(r"/(data|secrets|pictures)\b", lambda folder: f"{self.volumes}{folder[0]}", text)

    def install(self, steps):
        (source := self.root / "source").mkdir(parents=True)
        for keyword, argument in steps:
            words = shlex.split(self.place(argument))
            if keyword == "COPY":
                for name in words[:-1]:
                    assert f"!{name}\n" in (ROOT / ".dockerignore").read_text()
                    (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
            elif keyword == "RUN":
                if "install" in words and not os.environ.get("REHUE_TEST_DOWNLOAD"):
                    self.link_dependencies(Requirement(f"rehue{words[-1].removeprefix('.')}").extras)
                    words += ["--no-index", "--no-build-isolation", "--no-compile", "--quiet"]
                subprocess.run([sys.executable, *words[1:]], cwd=source, check=True)

    def link_dependencies(self, extras):
        """Stand in for the download, with just what the extras need of this environment."""
        [packages] = self.root.glob("rehue/lib/*/site-packages")
        for name in (needed("rehue", extras, set()) | needed("hatchling", (), set())) - {"rehue"}:
            for top in {file.parts[0] for file in distribution(name).files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(distribution(name).locate_file(top))

    @contextmanager
    def started(self, command, **env):
        options = {"env": self.env | env, "cwd": self.root, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.place(word) for word in command], **options) as process:
            try:
                yield process
            finally:
                process.terminate()

    def is_healthy(self, port):
        steps = dict(self.steps)
        command = json.loads(steps["HEALTHCHECK"].partition("CMD")[2].replace(steps["EXPOSE"], str(port)))
        with self.started(command, REHUE_PORT=str(port)) as check:
            return check.wait(120) == 0


def announced(process, words):
    return httpx.URL(next(line for line in process.stdout if line.startswith(words)).split()[-1])


def test_compose_up_as_plain_processes(tmp_path):
    volumes = tmp_path / "volumes"
    (volumes / "secrets").mkdir(parents=True)
    server, camera = (
        Image(SERVICES[name]["build"]["target"], tmp_path / name, volumes) for name in ("server", "camera")
    )
    assert not list(camera.root.glob("rehue/lib/*/site-packages/faiss"))
    with camera.started(["rehue-server", "run"]) as refused:
        assert refused.wait(60) == 2

    with server.started(SERVICES["server"]["command"], REHUE_HOST="127.0.0.1", REHUE_PORT="0") as serving:
        url = announced(serving, "Listening on")
        assert server.is_healthy(url.port)
        assert httpx.get(url.join("/v1/codec"), trust_env=False).status_code == 401
        assert (volumes / "secrets/token").stat().st_mode & 0o077 == 0
        on_loopback = [*SERVICES["camera"]["command"], "--host", "127.0.0.1", "--port", "0"]
        with camera.started(on_loopback, REHUE_SERVER=str(url)) as page:
            assert camera.is_healthy(announced(page, "The page is at").port)
    assert serving.returncode == 0
    pictures = list((volumes / "pictures").rglob("*.jpg"))
    assert pictures
    assert all(picture.stat().st_mode & 0o004 for picture in pictures)


def test_the_containers_are_confined_and_find_each_other():
    for name in ("server", "camera"):
        image = dict(instructions(SERVICES[name]["build"]["target"]))
        assert image["USER"] == SERVICES["pictures"]["command"][1] != "0"
        assert SERVICES[name]["ports"] == [f"127.0.0.1:{image['EXPOSE']}:{image['EXPOSE']}"]
    assert (
        SERVICES["camera"]["environment"]["REHUE_SERVER"] == f"http://server:{dict(instructions('server'))['EXPOSE']}"
    )
    assert "ports" not in SERVICES["opensearch"]


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose on the PATH (conda-forge has it)")
@pytest.mark.parametrize(("options", "extra"), [([], set()), (["--profile", "opensearch"], {"opensearch"})])
def test_the_compose_file_is_valid(options, extra):
    command = ["docker-compose", *options, "config", "--services"]
    services = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.split()
    assert set(services) == {"server", "camera", "pictures"} | extra
