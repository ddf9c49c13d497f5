"""Waiting for a condition, with a deadline."""

import time


def until(condition, what="the condition holds", timeout_s=90.0):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what() if callable(what) else what}"
        time.sleep(0.02)
    return value
