import os
import signal
import time
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from gliomics.core.errors import InputError
from gliomics.core.parallel import compute_on, parallel_map
from tests.local_cluster import local_cluster


def test_work_between_the_jobs_gets_one_blas_thread_too():
    with threadpool_limits(2):
        with compute_on(1):
            assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        assert 2 in {pool["num_threads"] for pool in threadpool_info()}


@pytest.mark.parametrize("workers", [1, 2])
def test_jobs_keep_their_order_and_get_one_blas_thread(workers):
    def job(seed):
        matrix = np.random.default_rng(seed).normal(size=(200, 200))
        return seed, (matrix @ matrix).sum(), {pool["num_threads"] for pool in threadpool_info()}

    with threadpool_limits(1):
        expected = [job(seed) for seed in range(4)]
    with threadpool_limits(2):
        assert parallel_map(job, range(4)) == expected
        with compute_on(workers):
            assert parallel_map(job, range(4)) == expected
        assert 2 in {pool["num_threads"] for pool in threadpool_info()}


def test_nested_calls_stay_in_their_worker_and_are_silent(capfd):
    def outer(_):
        return os.getpid(), parallel_map(lambda _: os.getpid(), range(3), "Inner")

    with compute_on(2):
        results = parallel_map(outer, range(3), "Outer")
    assert all(inner == [pid] * 3 and pid != os.getpid() for pid, inner in results)
    assert capfd.readouterr().err == "Outer: 3 of 3\n"


def test_a_failed_job_raises_and_leaves_later_maps_as_they_were(capsys):
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda x: 1 / x, [1, 0])
    assert parallel_map(abs, [-1], "After") == [1]
    assert parallel_map(abs, [], "Nothing") == []
    assert capsys.readouterr().err == "After: 1 of 1\n"


def test_a_cluster_survives_the_death_of_a_worker(tmp_path):
    def job(large, item):
        if item == (abs, 5) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
        return item, large.sum(), parallel_map(abs, [-1])

    items = [(abs, k) for k in range(12)]
    with local_cluster() as cluster, compute_on(scheduler=cluster.scheduler_address):
        results = parallel_map(partial(job, np.ones(20_000)), items)
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda x: 1 / x, [1, 0, 2])
    assert (tmp_path / "killed").exists()
    assert results == [(item, 20_000, [1]) for item in items]


def test_a_malformed_scheduler_address_is_explained():
    with pytest.raises(InputError, match="tcp://host:port"), compute_on(scheduler="nonsense://"):
        pass
