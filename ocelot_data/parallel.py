"""A process pool whose workers exit when their parent does."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """Return the number of usable cores. OpenCV's count respects CPU affinity and container quotas."""
    return cv2.getNumberOfCPUs()


def _init_worker() -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(0)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result]:
    """Map `work` over `items` in a process pool, in order. With one worker, no process is started."""
    if min(workers, len(items)) <= 1:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(min(workers, len(items)), multiprocessing.get_context("spawn"), _init_worker)
    try:
        # Keep chunks small, because Ctrl-C waits for the running ones to finish.
        yield from pool.map(work, items, chunksize=max(1, min(4, len(items) // (8 * workers))))
    finally:
        pool.shutdown(cancel_futures=True)
