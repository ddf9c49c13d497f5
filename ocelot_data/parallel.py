"""Work spread over processes that never outlive their parent."""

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
    """How many this process may use: OpenCV's count heeds its affinity and a container's quota."""
    return cv2.getNumberOfCPUs()


def _start() -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(0)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result]:
    """Results in the items' order. One worker runs in this process."""
    if min(workers, len(items)) <= 1:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(min(workers, len(items)), multiprocessing.get_context("spawn"), _start)
    try:
        # Small chunks, as Ctrl-C waits for those under way.
        yield from pool.map(work, items, chunksize=max(1, min(4, len(items) // (8 * workers))))
    finally:
        pool.shutdown(cancel_futures=True)
