"""Real OpenSearch nodes on loopback, for the cluster's tests and its benchmark.

The engine is taken from REHUE_TEST_OPENSEARCH_HOME, a conda environment that has it. Without that, micromamba installs
conda-forge's build into the cache folder, once.
"""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import platformdirs

PACKAGE = "opensearch=3.5"
_START_SECONDS = 600
_USER = "nobody" if os.geteuid() == 0 else None  # OpenSearch refuses to run as root


def installed_engine() -> Path:
    """Return a conda environment with OpenSearch in it."""
    if given := os.environ.get("REHUE_TEST_OPENSEARCH_HOME"):
        return Path(given)
    cache = platformdirs.site_cache_path if _USER else platformdirs.user_cache_path
    home = cache("rehue") / "opensearch"
    if not (home / "bin/opensearch").exists():
        if not shutil.which("micromamba"):
            raise RuntimeError("Install micromamba, or set REHUE_TEST_OPENSEARCH_HOME or REHUE_TEST_OPENSEARCH_URL.")
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", home, "-c", "conda-forge", PACKAGE], check=True)
    return home


class Node:
    """One process, which can be killed and started again on the same data."""

    def __init__(self, folder: Path, settings: dict[str, object], java_options: str) -> None:
        self.url = f"http://127.0.0.1:{settings['http.port']}"
        self._folder, self._java_options, self._engine = folder, java_options, installed_engine()
        (self._engine / "libexec/opensearch/plugins").mkdir(exist_ok=True)  # needed, but conda ships no empty folder
        config = shutil.copytree(self._engine / "libexec/opensearch/config", folder / "config")
        settings = {**settings, "path.data": folder / "data", "path.logs": folder / "logs"}
        (config / "opensearch.yml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))
        # These would write into the installation, which may belong to another user.
        options = (config / "jvm.options").read_text().splitlines(keepends=True)
        (config / "jvm.options").write_text("".join(line for line in options if "logs/" not in line))
        if _USER:
            for path in (folder, *folder.rglob("*")):
                shutil.chown(path, _USER)
        self.start()

    def start(self) -> None:
        """Start it, without waiting."""
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(self._engine / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self._folder / "config"),
            "OPENSEARCH_TMPDIR": str(self._folder),
            "OPENSEARCH_JAVA_OPTS": self._java_options,
        }
        with (self._folder / "output").open("a") as output:
            self.process = subprocess.Popen(
                [self._engine / "bin/opensearch"], env=environment, stdout=output, stderr=output, user=_USER, cwd="/"
            )

    def kill(self) -> None:
        """End it as a power cut would."""
        self.process.kill()
        self.process.wait()

    def await_cluster(self, nodes: int, status: str = "yellow") -> None:
        """Wait until it sees that many nodes, and the shards have that status."""
        deadline = time.monotonic() + _START_SECONDS
        wish = {"wait_for_nodes": str(nodes), "wait_for_status": status, "timeout": "5s"}
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/_cluster/health", params=wish, timeout=60, trust_env=False).is_success:
                    return
            time.sleep(0.5)
        raise RuntimeError(f"OpenSearch did not come up:\n{(self._folder / 'output').read_text()[-4000:]}")


@contextmanager
def running_nodes(count: int, java_options: str) -> Iterator[list[Node]]:
    """Yield one node, or three: two that hold data, then one that only makes a quorum."""
    if count not in (1, 3):
        raise ValueError(f"A cluster here has 1 or 3 nodes, not {count}.")
    ports = _free_ports(2 * count)
    names = [f"node-{number}" for number in range(count)]
    with ExitStack() as stack:
        nodes = []
        for number, name in enumerate(names):
            settings = {
                "node.name": name,
                "node.roles": ["cluster_manager", "data"] if number < 2 else ["cluster_manager"],
                "network.host": "127.0.0.1",
                "http.port": ports[count + number],
                "transport.port": ports[number],
                "discovery.seed_hosts": [f"127.0.0.1:{port}" for port in ports[:count]],
                "cluster.initial_cluster_manager_nodes": names,
                "cluster.routing.allocation.disk.threshold_enabled": "false",  # a developer's disk is often that full
            }
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="opensearch-")))
            nodes.append(Node(folder, settings, java_options))
            stack.callback(nodes[-1].kill)
        for node in nodes:
            node.await_cluster(count)
        yield nodes


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
