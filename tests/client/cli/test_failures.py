"""A run that meets a bad photo, a full disk, an absent server or Ctrl-C."""

import errno
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import httpx
import pytest

from support.commands import put, rehue, tree
from support.folders import DULL, photos
from support.servers import running_server


@pytest.mark.parametrize("bad", ["x" * 300, "loop/x"], ids=["long", "loop"])
def test_a_path_that_the_system_refuses_is_a_plain_failure(bad):
    photos("in/sub/a.jpg")
    Path("loop").symlink_to("loop")
    for arguments in ([bad, "-o", "out.jpg"], [bad, "-o", "out", "--compare"], ["in", "-o", bad, "--compare"]):
        run = rehue("enhance", *arguments, "--json")
        assert (run.status, run.statuses) == (1, ["error"])
        assert "1 photo: 1 failed." in run.err


def test_one_bad_photo_does_not_stop_the_rest():
    photos("in/b.jpg")
    put(Path("in/a.jpg"), DULL[: len(DULL) // 2])
    run = rehue("enhance", "in", "gone.jpg", "-o", "out", "--json")
    assert (run.status, run.statuses) == (1, ["error", "enhanced", "error"])
    assert {"input", "output", "reference", "message", "requests", "bytes_up", "bytes_down"} <= run.records[0].keys()
    assert tree(Path("out")) == ["in/b.jpg"]
    assert "Failed:\n  in/a.jpg: The file is cut short" in run.err


@pytest.mark.parametrize(
    "options",
    [
        ["--name", "../{name}"],
        ["--name", "/tmp/{name}"],
        ["--name", "{name.__class__}"],
        ["--name", "{reference}"],
        ["--name", "{"],
        ["--format", "pdf"],
        ["--strength", "nan"],
        ["--overwrite", "--skip-existing"],
        ["-o", "one.jpg"],
        ["--style", "a/b"],
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(options):
    photos("in/a.jpg")
    assert rehue("enhance", "in", *options).status == 2
    assert tree(Path()) == ["in/a.jpg"]


def test_a_full_disk_leaves_no_half_file_and_ends_the_run(monkeypatch):
    tried = []

    def fill_up(descriptor, _mode):
        tried.append(os.write(descriptor, DULL[:100]))
        os.close(descriptor)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    photos("a.jpg", "b.jpg")
    monkeypatch.setattr("rehue_shared.files.open", fill_up, raising=False)
    run = rehue("enhance", ".", "--jobs", 1, "--json")
    assert (run.status, run.statuses, tree(Path())) == (1, ["error", "error"], ["a.jpg", "b.jpg"])
    assert (len(tried), run.err.count("No space left")) == (1, 1)


# The process signals itself at its first line of report, so it cannot finish first. SIGTERM takes the same path as
# SIGINT, which a shell's background job ignores.
INTERRUPTED = """
import signal
from rehue.cli import console, main
console.say_json = lambda record: signal.raise_signal(signal.SIGTERM)
main()
"""


def test_ctrl_c_leaves_whole_files_and_the_run_resumes():
    photos(*(f"in/{number}.jpg" for number in range(20)))
    command = [sys.executable, "-c", INTERRUPTED, "enhance", "in", "-o", "out", "--json", "--jobs", "2"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (process.returncode, "--skip-existing" in process.stderr, "Traceback" in process.stderr) == (
        130,
        True,
        False,
    )
    written = tree(Path("out"))
    assert len({Path("out", name).read_bytes() for name in written}) == 1
    assert rehue("enhance", "in", "-o", "out", "--skip-existing", "--json").statuses.count("skipped") == len(written)
    assert len(written) < len(tree(Path("out"))) == 20


def test_a_server_that_is_away_for_a_while_fails_no_photo(monkeypatch):
    send, calls = httpx.Client.send, count()

    def refuse_some(*arguments, **options):
        if 1 <= next(calls) <= 5:
            raise httpx.ConnectError("Connection refused")
        return send(*arguments, **options)

    photos("in/a.jpg", "in/b.jpg", "in/c.jpg")
    monkeypatch.setattr(httpx.Client, "send", refuse_some)
    with running_server(Path("data")) as url:
        assert rehue("enhance", "in", "--server", url, "--jobs", 1, "--json").statuses == ["enhanced"] * 3
