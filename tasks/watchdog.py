"""A small process that tidies up if a run is killed outright, and so cannot do it itself."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_DISMISSED = b"dismissed"


@contextmanager
def watched(docker: bool) -> Iterator[None]:
    """Guards the present flow run."""
    from prefect import get_client
    from prefect.runtime import flow_run

    http = get_client(sync_client=True)._client
    # By pipe, as the headers can hold a key.
    orders = {
        "run": str(flow_run.id),
        "docker": docker,
        "api": str(http.base_url),
        "headers": dict(http.headers),
    }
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


def _tidy(orders: dict[str, Any]) -> None:
    import httpx

    state = {"type": "CRASHED", "message": "The run's process was killed. Retry it to resume."}
    with suppress(httpx.HTTPError), httpx.Client(base_url=orders["api"], headers=orders["headers"]) as api:
        api.post(f"flow_runs/{orders['run']}/set_state", json={"state": state})
        running = {
            "flow_runs": {"id": {"any_": [orders["run"]]}},
            "task_runs": {"state": {"type": {"any_": ["RUNNING"]}}},
        }
        for task in api.post("task_runs/filter", json=running).raise_for_status().json():
            api.post(f"task_runs/{task['id']}/set_state", json={"state": state, "force": True})
    if orders["docker"]:
        from tasks.containers import remove_all

        remove_all(orders["run"])


if __name__ == "__main__":
    first, _, rest = sys.stdin.buffer.read().partition(b"\n")
    if first and rest != _DISMISSED:
        _tidy(json.loads(first))
