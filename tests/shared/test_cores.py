from concurrent.futures import ThreadPoolExecutor

import numpy  # noqa: F401  (it loads the BLAS to limit)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from rehue_shared.cores import one_blas_thread


def fewest_threads():
    return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2, "blas"):
        if not threadpool_info() or fewest_threads() != 2:
            pytest.skip("This BLAS has no threads to limit.")
        yield


def test_a_job_that_outlasts_an_earlier_one_leaves_no_limit_behind():
    later = one_blas_thread()
    with ThreadPoolExecutor(1) as other_thread:
        with one_blas_thread():
            other_thread.submit(later.__enter__).result()
            assert fewest_threads() == 1
        other_thread.submit(later.__exit__, None, None, None).result()
    assert fewest_threads() == 2


def test_a_job_that_fails_gives_the_threads_back():
    with pytest.raises(ZeroDivisionError), one_blas_thread():
        divmod(1, 0)
    assert fewest_threads() == 2


def test_the_choice_of_the_user_stands(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with one_blas_thread():
        assert fewest_threads() == 2
