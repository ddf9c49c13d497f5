"""Closed-loop evaluation as a flow."""

from typing import Any

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from flows.parameters import takes_settings
from simulation.settings_file import validated
from tasks import artifacts, evaluation
from tasks.watchdog import watched

_UNUSED = ("frames", "output", "push", "remote", "dask", "kicks")


@flow(name="evaluate-policy", validate_parameters=False)
@takes_settings(without=_UNUSED, episodes=evaluation.EPISODES)
def evaluate_policy(**values: Any) -> dict[str, Any]:
    """Score the policy named by `driver` in closed loop, on scenes of the test split."""
    settings = validated(values)
    with watched(docker=settings.runner == "docker"):
        scorecard = evaluation.evaluate(settings, warn=get_run_logger().warning, run=str(flow_run.id))
    artifacts.show_table("evaluation", f"{settings.driver} on {settings.engine}", scorecard.rows())
    return scorecard.as_json()
