"""Work shared among processes, with the same results as in one."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

_MAX_WORKERS = 8
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def cores() -> int:
    return min(os.cpu_count() or 1, _MAX_WORKERS)


@contextmanager
def process_pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    # Forking is unsafe beside the progress bar's thread. Ctrl+C is for the parent to act on.
    pool = ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("spawn"),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_parallel(
    work: Callable[[_Item], _Result], items: Iterable[_Item], most_workers: int
) -> Iterator[_Result]:
    """In order. With under two workers, it is all done in this process."""
    if (workers := min(cores(), most_workers)) < 2:
        yield from map(work, items)
        return
    with process_pool(workers) as pool:
        yield from pool.map(work, items)
