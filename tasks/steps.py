"""The Prefect tasks on either side of the shards."""

import json

from prefect import task
from prefect.cache_policies import NO_CACHE

from ocelot_data.atomic import write_text
from ocelot_data.entry import stem
from ocelot_data.gates.check import check
from ocelot_data.gates.memory import Memory
from ocelot_data.merge import absorb
from ocelot_data.report import build_report, render_html
from tasks import artifacts
from tasks.progress import Progress
from tasks.run import Run


@task(name="plan", task_run_name="plan", cache_policy=NO_CACHE)
def plan(run: Run) -> None:
    run.plan()


@task(name="list-failures", task_run_name="list failures", cache_policy=NO_CACHE)
def list_failures(run: Run) -> None:
    causes = {stem(number): cause for number, cause in sorted(run.failures.items())}
    write_text(run.dataset.beside("failures.json"), json.dumps(causes, indent=2) + "\n")
    artifacts.show_failures(causes)


@task(name="merge", task_run_name="merge", cache_policy=NO_CACHE)
def merge(run: Run) -> None:
    absorb(run.dataset, run.workspace.shard)
    run.dataset.beside("failures.json").unlink(missing_ok=True)


@task(name="gates", task_run_name="gates", cache_policy=NO_CACHE)
def gates(run: Run) -> None:
    with Progress("Checking", run.settings.episodes, run.settings.length) as progress:
        run.verdict = check(
            run.dataset.root, run.settings.local_workers, Memory(run.workspace.memory), progress.track
        )
    write_text(run.dataset.beside("metrics.json"), json.dumps(run.verdict.metrics(), indent=2) + "\n")


@task(name="report", task_run_name="report", cache_policy=NO_CACHE)
def report(run: Run) -> None:
    assert run.verdict
    content = build_report(run.dataset, run.verdict)
    run.report = run.dataset.beside("report.html")
    write_text(run.report, render_html(content))
    artifacts.show_report(content)


@task(name="publish", task_run_name="publish", cache_policy=NO_CACHE)
def publish(run: Run) -> None:
    assert run.verdict
    if run.reproduction:
        run.reproduction.finish(run.verdict.entries)
    elif run.publisher:
        run.version = run.publisher.publish(run.verdict.entries, len(run.pending) == run.settings.episodes)
        artifacts.show_version(run.version)
