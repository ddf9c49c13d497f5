"""A small process that cleans up after a killed run: it marks the run as crashed and removes its containers.

It reads a pipe from the run. If the pipe closes before the run has written `_FINISHED`, the run was killed.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

_FINISHED = b"finished"


@contextmanager
def watched(docker: bool) -> Iterator[None]:
    """Watch the current flow run until the block ends."""
    from prefect.runtime import flow_run
    from prefect.settings import get_current_settings

    settings = get_current_settings().to_environment_variables(exclude_unset=True)
    details = {"run": str(flow_run.id), "docker": docker, "settings": settings}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, start_new_session=True
    ) as watchdog:
        assert watchdog.stdin
        watchdog.stdin.write(json.dumps(details).encode() + b"\n")
        watchdog.stdin.flush()
        try:
            yield
        finally:
            with suppress(BrokenPipeError):
                watchdog.stdin.write(_FINISHED)
                watchdog.stdin.close()


def _mark_crashed(run: UUID) -> None:
    import httpx
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
    from prefect.states import Crashed

    message = "The run's process was killed. Retry it to resume."
    # A temporary server ends with its run, so there may be none to tell.
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        client.set_flow_run_state(run, Crashed(message=message))
        for task in client.read_task_runs(flow_run_filter=FlowRunFilter(id=FlowRunFilterId(any_=[run]))):
            if task.state and task.state.is_running():
                client.set_task_run_state(task.id, Crashed(message=message), force=True)


def _clean_up(details: dict[str, Any]) -> None:
    os.environ |= details["settings"] | {"PREFECT_SERVER_EPHEMERAL_ENABLED": "false"}
    _mark_crashed(UUID(details["run"]))
    if details["docker"]:
        from ocelot.tasks.workers.containers import remove_all

        remove_all(details["run"])


if __name__ == "__main__":
    first, _, rest = sys.stdin.buffer.read().partition(b"\n")
    if first and rest != _FINISHED:
        _clean_up(json.loads(first))
