"""How a long job lets its caller watch."""

from collections.abc import Callable, Iterable

Progress = Callable[[Iterable, int], Iterable]
"""Takes a job's results and their number, and passes them on as they come."""


def unwatched(results: Iterable, total: int) -> Iterable:
    return results
