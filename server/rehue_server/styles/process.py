"""Train a style in a process of its own, where it holds neither the server's interpreter nor its memory.

The child reads batches from its standard input, each after its length. It writes its progress a line at a time, then
an empty line, then the style. If its parent dies, its next write ends it. If it fails, it writes a line that starts
with `!` and names the error's class: the text is left out, as it may quote what a caller sent.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from rehue_shared.cores import LINEAR_ALGEBRA_THREADS

_REPORT_SECONDS = 0.5


class CrashError(Exception):
    """The child ended without a style."""


def train_in_child(batches: Iterable[bytes], report: Callable[[float], None]) -> bytes:
    """Return the style's file. `report` is called on time however busy the child is; if it raises, the child ends."""
    progress = 0.0

    def communicate() -> bytes:
        nonlocal progress
        assert child.stdin
        assert child.stdout
        with suppress(BrokenPipeError), child.stdin:  # a child that has failed reads no more
            for batch in batches:
                child.stdin.write(len(batch).to_bytes(4, "little") + batch)
        while line := child.stdout.readline().strip():
            if line.startswith(b"!"):
                raise CrashError(line[1:].decode())
            progress = float(line)
        style = child.stdout.read()
        if child.wait():
            raise CrashError(f"its process ended with status {child.returncode}")
        return style

    command = [sys.executable, "-P", "-m", "rehue_server.styles.child"]  # -P: import nothing from the current folder
    with (
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | dict.fromkeys(LINEAR_ALGEBRA_THREADS, "1"),
            start_new_session=True,  # Ctrl-C is for the parent to handle
        ) as child,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            exchange = thread.submit(communicate)
            while not wait([exchange], _REPORT_SECONDS).done:
                report(progress)
            return exchange.result()
        finally:
            child.kill()
