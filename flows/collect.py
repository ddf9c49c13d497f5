"""The main job: plan, collect, merge, check, report, publish."""

from typing import Any

from prefect import Flow, flow
from prefect.exceptions import CancelledRun
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed, State

from ocelot.flows.parameters import takes_settings
from ocelot.simulation.registry import DEFAULT_TASK
from ocelot.simulation.settings import Settings, validated
from ocelot.tasks import steps
from ocelot.tasks.growth import Growth
from ocelot.tasks.shards import collect_shards
from ocelot.tasks.ui import summary
from ocelot.tasks.workers.watchdog import watched
from ocelot.tasks.workspace import Workspace
from ocelot_data.errors import InputError


def _collect(settings: Settings) -> State[Any]:
    workspace = Workspace(settings.output)
    with workspace.claim(), watched(docker=settings.runner == "docker"):
        plan = steps.plan(settings, workspace)
        try:
            failures = collect_shards(plan)
        except CancelledRun as cancelled:
            return Cancelled(message=str(cancelled))
        if failures:
            listing = steps.list_failures(plan, failures)
            return Failed(name="CompletedWithFailures", message=summary.of_failures(plan, failures, listing))
        dataset = steps.merge(plan)
        verdict = steps.gates(plan, dataset)
        report = steps.report(plan, dataset, verdict)
        if not verdict.passed:
            return Failed(name="GatesFailed", message=summary.of_dataset(plan, verdict, report))
        version = steps.publish(plan, verdict) if plan.versioner else None
        Growth(workspace).finish()
    return Completed(message=summary.of_dataset(plan, verdict, report, version))


def collection_flow(task: str) -> Flow[..., Any]:
    """Build the collection flow for a robot task. The task's settings become the flow's parameters."""

    @flow(name="collect-dataset", validate_parameters=False)
    @takes_settings(task, output="")
    def collect_dataset(**values: Any) -> State[Any]:
        """Collect a dataset, check it and push it. With no output, each run gets a folder of its own."""
        if values.get("grow") and not values.get("output"):
            raise InputError("`grow` needs an `output`, or each run would start a dataset of its own")
        # A retry keeps the run's name and id, so it gets the same folder and resumes.
        output = values.get("output") or f"datasets/{flow_run.name}-{str(flow_run.id)[:8]}"
        return _collect(validated(values | {"task": task, "output": output}))

    return collect_dataset


collect_dataset = collection_flow(DEFAULT_TASK)
collect_pick_place = collection_flow("pick-place")
