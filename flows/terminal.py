"""Runs the collection flow from a terminal."""

import os
import signal
import sys
from contextlib import ExitStack

from ocelot.flows.server.temporary_server import temporary_server
from ocelot.simulation.settings import Settings
from ocelot_data.errors import InputError


def collect(settings: Settings) -> int:
    """Run the flow, print its summary and return the exit status."""
    # The logs still reach the server; the terminal gets a bar and a summary.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with ExitStack() as stack:
        temporary = "" if os.environ.get("PREFECT_API_URL") else stack.enter_context(temporary_server())
        from ocelot.tasks import preflight

        # The flow repeats these checks. Failing here is faster, and leaves no folder or failed run behind.
        preflight.prepare(settings)

        from prefect import get_client
        from prefect.settings import PREFECT_API_URL, temporary_settings

        from ocelot.flows.collect import collection_flow

        if PREFECT_API_URL.value():
            stack.close()
            if get_client(sync_client=True).api_healthcheck():
                raise InputError(
                    "the Prefect server does not answer; run `ocelot serve`, or unset PREFECT_API_URL"
                )
        else:
            stack.enter_context(temporary_settings({PREFECT_API_URL: temporary}))
        try:
            values = settings.flat()
            state = collection_flow(values.pop("task"))(**values, return_state=True)
        except KeyboardInterrupt:
            print("Stopped. The same command resumes.", file=sys.stderr)
            return 128 + signal.SIGINT
        finally:
            _flush()
    if state.name == "Failed" or state.is_crashed():
        state.result()
    print(state.message)
    return 0 if state.is_completed() else 1


def _flush() -> None:
    """Send Prefect's buffered logs and events before the temporary server stops."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=5)
    EventsWorker.drain_all(timeout=5)
