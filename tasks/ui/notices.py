"""Warnings that the user must see while a run is under way."""

import sys

from prefect import get_run_logger


def notify(message: str) -> None:
    get_run_logger().warning(message)
    print(message, file=sys.stderr, flush=True)  # Prefect's log is not shown in a terminal.
