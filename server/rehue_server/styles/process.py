"""Train a style in a process of its own, where it holds neither the server's interpreter nor its memory.

The child reads batches from its standard input, each after its length. It writes its progress a line at a time, then
an empty line, then the style. If its parent dies, its next write ends it.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from rehue_shared.cores import LINEAR_ALGEBRA_THREADS

_REPORT_SECONDS = 0.5


def train_apart(batches: Iterable[bytes], report: Callable[[float], None]) -> bytes:
    """Return the style's file. `report` is called on time however busy the child is; if it raises, the child ends."""
    progress = 0.0

    def converse() -> bytes:
        nonlocal progress
        assert child.stdin
        assert child.stdout
        with child.stdin:
            for batch in batches:
                child.stdin.write(len(batch).to_bytes(4, "little") + batch)
        while line := child.stdout.readline().strip():
            progress = float(line)
        style = child.stdout.read()
        if child.wait():
            raise subprocess.CalledProcessError(child.returncode, child.args)
        return style

    command = [sys.executable, "-P", "-m", "rehue_server.styles.child"]  # -P: import nothing from the current folder
    with (
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(LINEAR_ALGEBRA_THREADS, "1"),
            start_new_session=True,  # Ctrl-C is for the parent to handle
        ) as child,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            conversation = thread.submit(converse)
            while not wait([conversation], _REPORT_SECONDS).done:
                report(progress)
            return conversation.result()
        finally:
            child.kill()
