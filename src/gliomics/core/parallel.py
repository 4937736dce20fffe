"""Independent jobs, on local processes or a Dask cluster, with the same results wherever they run."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from rich.console import Console
from rich.progress import track
from threadpoolctl import ThreadpoolController

from gliomics.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_BETWEEN_LOG_LINES = 15

_cluster: ContextVar[Any] = ContextVar("cluster", default=None)
_inside_job = ContextVar("inside_job", default=False)


@contextmanager
def compute_on(workers: int = -1, scheduler: str | None = None) -> Iterator[None]:
    """Send every `parallel_map` in the block to local processes (-1: one per core), or to a Dask scheduler.

    The block's own work gets one BLAS thread, as every job does.
    """
    with _one_thread():
        if scheduler is None:
            with parallel_config(backend="loky", n_jobs=workers, inner_max_num_threads=1), _set(_cluster, None):
                yield
        else:
            with _connect(scheduler) as client, _set(_cluster, client):
                yield


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item], title: str | None = None) -> list[Result]:
    """Apply `function` to each item, in order. A title shows progress.

    It is serial outside `compute_on`. Within another job it is serial and silent, as the workers are already busy.
    """
    if _inside_job.get():
        return [function(item) for item in items]
    job = partial(_run, function)
    if client := _cluster.get():
        results = _on_cluster(client, job, items)
    else:
        results = Parallel(return_as="generator")(delayed(job)(item) for item in items)
    return list(results if title is None else _with_progress(results, title, len(items)))


def _run(function: Callable[[Item], Result], item: Item) -> Result:
    with _set(_inside_job, True), _one_thread():
        return function(item)


def _one_thread() -> Any:
    """BLAS rounds differently on different numbers of threads, and dictionary learning magnifies the difference."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, so it is redone only after an import, which may have brought another."""
    return ThreadpoolController()


@contextmanager
def _set(variable: ContextVar, value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A Dask scheduler needs the extra gliomics[cluster]. Install it, or use `workers`.") from error
    try:
        return Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address, as tcp://host:port.") from error


def _on_cluster(client: Any, job: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    # joblib's Dask backend scatters large arguments, and they are lost with their worker. Here the scheduler keeps
    # them and can run a job again. Each item is wrapped in its call, or Dask would take a tuple for a task.
    futures = client.map(_call, [partial(job, item) for item in items], pure=False)[::-1]
    try:
        while futures:
            yield futures.pop().result()
    finally:
        client.cancel(futures)


def _call(job: Callable[[], Result]) -> Result:
    return job()


def _with_progress(results: Iterable[Result], title: str, total: int) -> Iterator[Result]:
    """A bar on a terminal or in a notebook. In a log, a plain line now and then, and one at the end."""
    console = Console(stderr=True)
    if console.is_terminal or console.is_jupyter:
        yield from track(results, title, total=total, console=console)
        return
    last_line = time.monotonic()
    for done, result in enumerate(results, 1):
        if done == total or time.monotonic() - last_line >= SECONDS_BETWEEN_LOG_LINES:
            print(f"{title}: {done} of {total}", file=sys.stderr, flush=True)
            last_line = time.monotonic()
        yield result
