"""Work shared among processes, with the same results as in one."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MAX_WORKERS, _MAX_HELPERS = 8, 3
_ITEMS_PER_HELPER = 20  # With fewer, starting a process costs more than it saves.
_SWITCH_S = 0.0002

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like `map`, which is the one for a single process."""


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _start(gc_thresholds: tuple[int, int, int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on.
    gc.set_threshold(*gc_thresholds)


@contextmanager
def _process_pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    # Forking is unsafe beside the progress bar's thread.
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), _start, (gc.get_threshold(),)
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_parallel(
    work: Callable[[_Item], _Result], items: Iterable[_Item], most_workers: int
) -> Iterator[_Result]:
    """In order. With under two workers, it is all done in this process."""
    if (workers := min(cores(), _MAX_WORKERS, most_workers)) < 2:
        yield from map(work, items)
        return
    with _process_pool(workers) as pool:
        yield from pool.map(work, items)


@contextmanager
def helpers(items: int, needed_first: str, needed_later: Sequence[str]) -> Iterator[Mapper]:
    """For a job of several steps. Helpers start when `items`, or a step, is long enough.

    They import the modules named while this process has work that it cannot share. Only for the
    command line: on Windows a helper would run a user's script again from the top.
    """
    pools: list[ProcessPoolExecutor] = []
    later = list(needed_later)

    def start(items: int) -> None:
        if not pools and (count := min(cores() - 1, _MAX_HELPERS, items // _ITEMS_PER_HELPER)):
            pools.append(stack.enter_context(_process_pool(count)))
            for _ in range(count):
                pools[0].submit(_load, needed_first)
            # The threads that feed the helpers must not wait long for this one.
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_S)

    def shared(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
        start(len(items))
        if not pools:
            return map(work, items)
        results = _from_both_ends(pools[0], work, items)
        while later:
            pools[0].submit(_load, later[-1])
            _load(later.pop())
        return results

    with ExitStack() as stack:
        start(items)
        yield shared


class Shareable:
    """For an item with cached properties, which may be worked out while a thread is sending it."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self).copy()


def _load(module: str) -> None:
    import_module(module)


def _from_both_ends(
    pool: ProcessPoolExecutor, work: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Iterator[_Result]:
    """The helpers start at once on the first item. While it waits, this process takes the last."""
    waiting = deque(pool.submit(work, each) for each in items)

    def results() -> Iterator[_Result]:
        own: list[_Result] = []
        while waiting:
            if not waiting[0].done() and waiting[-1].cancel():
                waiting.pop()
                own.append(work(items[-1 - len(own)]))
            else:
                yield waiting.popleft().result()
        while own:
            yield own.pop()

    return results()
