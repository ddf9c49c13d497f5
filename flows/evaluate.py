"""Closed-loop evaluation as a flow."""

from typing import Any

from prefect import Flow, flow, get_run_logger
from prefect.runtime import flow_run

from ocelot.flows.parameters import takes_settings
from ocelot.simulation.registry import DEFAULT_TASK, find_task
from ocelot.simulation.settings import validated
from ocelot.tasks import evaluation
from ocelot.tasks.ui import artifacts
from ocelot.tasks.workers.watchdog import watched

_UNUSED_IN_EVALUATION = ("footage", "frames", "output", "push", "remote", "dask")


def evaluation_flow(task: str) -> Flow[..., Any]:
    """Build the evaluation flow for a robot task. The task's settings become the flow's parameters."""

    @flow(name="evaluate-policy", validate_parameters=False)
    @takes_settings(
        task, _UNUSED_IN_EVALUATION + find_task(task).unused_in_evaluation, episodes=evaluation.EPISODES
    )
    def evaluate_policy(**values: Any) -> dict[str, Any]:
        """Score the policy named by `driver` in closed loop, on scenes of the test split."""
        settings = validated(values | {"task": task})
        with watched(docker=settings.runner == "docker"):
            scorecard = evaluation.evaluate(settings, warn=get_run_logger().warning, run=str(flow_run.id))
        artifacts.show_table("evaluation", scorecard.title, scorecard.rows())
        return scorecard.as_json()

    return evaluate_policy


evaluate_policy = evaluation_flow(DEFAULT_TASK)
evaluate_pick_place = evaluation_flow("pick-place")
