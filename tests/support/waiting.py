"""Waiting for what another thread or process will do."""

import time

PATIENCE_SECONDS = 300  # only ends a test that hangs


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
