"""A small process that tidies up if a run is killed outright, and so cannot do it itself."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

_DISMISSED = b"dismissed"


@contextmanager
def watched(docker: bool) -> Iterator[None]:
    """Guards the present flow run."""
    from prefect.runtime import flow_run
    from prefect.settings import get_current_settings

    settings = get_current_settings().to_environment_variables(exclude_unset=True)
    orders = {"run": str(flow_run.id), "docker": docker, "settings": settings}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, start_new_session=True
    ) as dog:
        assert dog.stdin
        dog.stdin.write(json.dumps(orders).encode() + b"\n")
        dog.stdin.flush()
        try:
            yield
        finally:
            with suppress(BrokenPipeError):
                dog.stdin.write(_DISMISSED)
                dog.stdin.close()


def _mark_crashed(run: UUID) -> None:
    import httpx
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
    from prefect.states import Crashed

    message = "The run's process was killed. Retry it to resume."
    # A temporary server has ended with the run.
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        client.set_flow_run_state(run, Crashed(message=message))
        for task in client.read_task_runs(flow_run_filter=FlowRunFilter(id=FlowRunFilterId(any_=[run]))):
            if task.state and task.state.is_running():
                client.set_task_run_state(task.id, Crashed(message=message), force=True)


def _tidy(orders: dict[str, Any]) -> None:
    os.environ |= orders["settings"] | {"PREFECT_SERVER_EPHEMERAL_ENABLED": "false"}
    _mark_crashed(UUID(orders["run"]))
    if orders["docker"]:
        from ocelot.tasks.workers.containers import remove_all

        remove_all(orders["run"])


if __name__ == "__main__":
    first, _, rest = sys.stdin.buffer.read().partition(b"\n")
    if first and rest != _DISMISSED:
        _tidy(json.loads(first))
