"""Each case runs in a process of its own, as it changes how that process allocates."""

import os
import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="concerns glibc alone")

SCRIPT = """
import threading, time, psutil
from rehue_shared import heap

def job():
    blocks = [b"x" * 100_000 for _ in range(400)]
    kept.append(blocks[-1])  # lies above the others, so that freeing them does not shrink the heap
    blocks.clear()
    turn.release()
    time.sleep(1000)  # the thread lives on, as a pool's does

def growth():
    return (psutil.Process().memory_info().rss - before) // 40_000_000

heap.share_one_heap()
kept, turn, before = [], threading.Semaphore(0), psutil.Process().memory_info().rss
for _ in range(4):
    threading.Thread(target=job, daemon=True).start()
    turn.acquire()
print(growth())

heap.TRIM_SECONDS = 0.01
threading.Thread(target=heap.keep_trimming, daemon=True).start()
while psutil.Process().memory_info().rss > before + 20_000_000:
    time.sleep(0.01)
"""


@pytest.mark.parametrize(("arenas", "jobs_held"), [({}, {0, 1}), ({"MALLOC_ARENA_MAX": "8"}, {3, 4})])
def test_threads_share_one_heap_unless_told_otherwise_and_freed_memory_goes_back(arenas, jobs_held):
    environment = {name: value for name, value in os.environ.items() if name != "MALLOC_ARENA_MAX"} | arenas
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, timeout=300)
    assert int(printed) in jobs_held
