"""`ocelot serve`: starts Prefect's server and a worker, and registers the work pool and the deployments."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import httpx

from ocelot.tasks import HEARTBEAT_S
from ocelot_data.errors import InputError

POOL = "ocelot"
_PREFECT = [sys.executable, "-P", "-m", "ocelot.flows.server.prefect_server"]
_START_S, _STOP_S = 180, 10


def serve(port: int) -> None:
    """Runs until Ctrl-C or SIGTERM."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(
            f"cannot serve on port {port}: {error.strerror}; choose another with --port"
        ) from error
    address = f"http://127.0.0.1:{port}"
    os.environ |= {
        "PWD": str(Path.cwd()),
        "PYTHONSAFEPATH": "1",
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_SERVER_UI_API_URL": "/api",
        # The API can start programs, and by default accepts requests from any page in the browser.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
        # Otherwise a retried run receives the last minute's events again, including its own cancellation.
        "PREFECT_SERVER_EVENTS_MAXIMUM_WEBSOCKET_BACKFILL": "PT0S",
        "PREFECT_WORKER_QUERY_SECONDS": "2",
    }
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        _running("server", "start", "--host", "127.0.0.1", "--port", str(port)) as server,
    ):
        _register(server, address)
        with _running("worker", "start", "--pool", POOL, "--no-with-healthcheck", quiet=False) as worker:
            print(
                f"Prefect's UI is at {address}. In another terminal:\n\n"
                f"  export PREFECT_API_URL={address}/api\n"
                "  prefect deployment run collect-dataset/planar --watch\n",
                flush=True,
            )
            while server.poll() is None and worker.poll() is None:
                time.sleep(0.5)
            stopped = "server" if worker.poll() is None else "worker"
            raise InputError(f"Prefect's {stopped} stopped; see its messages above, then serve again")


@contextmanager
def _running(*arguments: str, quiet: bool = True) -> Iterator[subprocess.Popen[bytes]]:
    output = subprocess.DEVNULL if quiet else None
    process = subprocess.Popen(
        [*_PREFECT, *arguments], stdin=subprocess.DEVNULL, stdout=output, start_new_session=True
    )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_S)
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that has only zombies.
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _register(server: subprocess.Popen[bytes], address: str) -> None:
    from prefect import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.client.schemas.objects import StateType
    from prefect.events.actions import ChangeFlowRunState
    from prefect.events.schemas.automations import AutomationCore, EventTrigger, Posture
    from prefect.exceptions import ObjectAlreadyExists
    from prefect.workers.process import ProcessWorker

    from ocelot.flows.server.deployments import register_deployments

    _await_server(server, address)
    with get_client(sync_client=True) as client:
        template = ProcessWorker.get_default_base_job_template()
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(WorkPoolCreate(name=POOL, type="process", base_job_template=template))
        # Mark a run as crashed when its heartbeats stop. If the whole machine dies, the run's watchdog cannot
        # report it.
        silence = EventTrigger(
            after={"prefect.flow-run.heartbeat"},
            expect={"prefect.flow-run.*"},
            match={"prefect.resource.id": "prefect.flow-run.*"},
            match_related={
                "prefect.resource.role": "flow",
                "prefect.resource.name": ["collect-dataset", "evaluate-policy"],
            },
            for_each={"prefect.resource.id"},
            posture=Posture.Proactive,
            within=timedelta(seconds=4 * HEARTBEAT_S),
        )
        crash = ChangeFlowRunState(
            name=None,
            force=False,
            state=StateType.CRASHED,
            message="No heartbeat. Retry the run to resume it.",
        )
        automation = AutomationCore(name="Crash runs that fall silent", trigger=silence, actions=[crash])
        if not client.read_automations_by_name(automation.name):
            client.create_automation(automation)
    register_deployments(POOL)


def _await_server(server: subprocess.Popen[bytes], address: str) -> None:
    deadline = time.monotonic() + _START_S
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(f"{address}/api/health", trust_env=False).is_success:
                return
        time.sleep(0.2)
    raise InputError("Prefect's server did not start; run `prefect server start` to see why")
