"""How the process ends when it is interrupted, or cannot print."""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import put, tree
from support.pictures import dull, saved

# A shell's background job ignores SIGINT, and so would the tests' children.
COMMAND = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from rehue.cli import main
main()
"""


def start(*arguments, **streams):
    put(Path("in/a.jpg"), saved(dull("cat")[::3, ::3]))
    command = [sys.executable, "-c", COMMAND, *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **streams)


@pytest.mark.parametrize("command", [["enhance", "in"], ["refs", "add", "in"]])
def test_ctrl_c_ends_a_wait_for_the_server(command):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        with start(*command, "--server", f"http://127.0.0.1:{silent.getsockname()[1]}") as process, silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1]  # the request itself would wait twice as long
    assert (process.returncode, "Traceback" in errors, tree(Path())) == (130, False, ["in/a.jpg"])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", [["enhance", "in", "--json"], ["--version"]])
def test_a_full_standard_output_gives_one_error(command):
    with Path("/dev/full").open("w") as full, start(*command, stdout=full) as process:
        errors = process.stderr.read()
    assert (process.returncode, errors) == (1, "Error: The output could not be written: No space left on device.\n")
