"""The main job: plan, collect, merge, check, report, publish."""

from typing import Any

from prefect import flow
from prefect.exceptions import CancelledRun
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed, State

from flows.parameters import takes_settings
from simulation.settings_file import validated
from tasks import steps
from tasks.run import Run
from tasks.shards import collect_shards
from tasks.watchdog import watched


@flow(name="collect-dataset", validate_parameters=False)
@takes_settings(output="")
def collect_dataset(**values: Any) -> State[Any]:
    """Collect a dataset, check it and push it. With no output, each run gets a folder of its own."""
    # A retry keeps the run's name and id, and so resumes.
    output = values.get("output") or f"datasets/{flow_run.name}-{str(flow_run.id)[:8]}"
    run = Run(validated(values | {"output": output}))
    with run.workspace.claim(), watched(docker=run.settings.runner == "docker"):
        steps.plan(run)
        try:
            collect_shards(run)
        except CancelledRun as cancelled:
            return Cancelled(message=str(cancelled))
        if run.failures:
            steps.list_failures(run)
            return Failed(name="CompletedWithFailures", message=run.summary())
        steps.merge(run)
        steps.gates(run)
        steps.report(run)
        if not run.succeeded:
            return Failed(name="GatesFailed", message=run.summary())
        if run.publisher or run.reproduction:
            steps.publish(run)
    return Completed(message=run.summary())
