"""The callback through which long jobs report progress."""

from collections.abc import Callable, Iterable

Progress = Callable[[Iterable, int], Iterable]
"""Takes a job's results and their total count, and yields the results unchanged."""


def unwatched(results: Iterable, total: int) -> Iterable:
    return results
