"""The Prefect tasks that run before and after the shards. Each returns what it made."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import opaque

from ocelot.simulation.cache import cache_folder
from ocelot.simulation.settings import Settings
from ocelot.simulation.version import code_version
from ocelot.tasks.planning import Plan, make_plan
from ocelot.tasks.ui import artifacts
from ocelot.tasks.ui.notices import notify
from ocelot.tasks.ui.progress import ProgressBars
from ocelot.tasks.workspace import Workspace
from ocelot_data.atomic import write_text
from ocelot_data.dataset.entry import stem
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.merge import absorb
from ocelot_data.gates.check import check
from ocelot_data.gates.findings import Findings
from ocelot_data.gates.inspection import Inspector
from ocelot_data.gates.memory import PassedFiles
from ocelot_data.gates.verdict import Verdict
from ocelot_data.report.histograms import write_histograms
from ocelot_data.report.page import build_report, render_html

if TYPE_CHECKING:
    from ocelot.tasks.versioning.publishing import Version

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _step(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap a function as a Prefect task, without Prefect's slow search of large arguments for futures."""
    name = function.__name__.replace("_", "-")
    run: Any = task(name=name, task_run_name=name, cache_policy=NO_CACHE)(function)
    return cast(Callable[Arguments, Result], lambda *arguments: run(*map(opaque, arguments)))


@_step
def plan(settings: Settings, workspace: Workspace) -> Plan:
    planned = make_plan(settings, workspace)
    if warning := planned.warning:
        notify(warning)
    return planned


@_step
def list_failures(plan: Plan, failures: dict[int, str]) -> Path:
    causes = {stem(number): cause for number, cause in sorted(failures.items())}
    write_text(listing := plan.workspace.dataset.beside("failures.json"), json.dumps(causes, indent=2) + "\n")
    artifacts.show_failures(causes)
    return listing


@_step
def merge(plan: Plan) -> Folder:
    dataset = Folder(plan.workspace.dataset.root)
    absorb(dataset, plan.workspace.shard)
    dataset.beside("failures.json").unlink(missing_ok=True)
    return dataset


@_step
def gates(plan: Plan, dataset: Folder) -> Verdict:
    settings, task_gates = plan.settings, plan.task.gates
    memory = (
        PassedFiles(plan.memory, Inspector(dataset.features, task_gates), code_version())
        if plan.memory
        else None
    )
    with ProgressBars("Checking", settings.episodes, plan.task.usual_length) as progress:
        verdict = check(dataset, task_gates, settings.local_workers, memory, progress.track)
    write_text(dataset.beside("metrics.json"), json.dumps(verdict.metrics(), indent=2) + "\n")
    write_histograms(dataset.beside("histograms"), verdict.tally)
    Findings(cache_folder(), dataset).save(verdict)
    return verdict


@_step
def report(plan: Plan, dataset: Folder, verdict: Verdict) -> Path:
    content = build_report(dataset, verdict, plan.task.illustrator)
    write_text(page := dataset.beside("report.html"), render_html(content))
    artifacts.show_report(content)
    return page


@_step
def publish(plan: Plan, verdict: Verdict) -> "Version | None":
    assert plan.versioner
    version = plan.versioner.publish(verdict.entries, all_new=len(plan.pending) == plan.settings.episodes)
    if version and version.remote:
        artifacts.show_version(version)
    return version
