"""`grow` and `commit`, on a schedule and by hand."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from ocelot.simulation.settings import load_settings, validated
from ocelot.tasks.growth import Growth
from ocelot.tasks.workspace import Workspace
from ocelot_data.errors import InputError
from tests.support.browser import chromium_page, lengthened
from tests.support.serving import serving
from tests.support.terminal import digests
from tests.support.waiting import until


def test_an_unfinished_growth_is_finished_before_the_next_begins(sound_dataset, tmp_path):
    growth = Growth(Workspace(str(dataset := tmp_path / "dataset")))

    def size(grow, holding):
        if holding:
            shutil.rmtree(dataset, ignore_errors=True)
            lengthened(sound_dataset, dataset, holding)
        return growth.sized(validated({"grow": grow, "episodes": 100})).episodes

    assert (size(5, 0), size(0, 7), size(5, 7)) == (5, 100, 12)
    growth.begin()
    assert (size(5, 12), size(2, 12), size(5, 3)) == (12, 12, 8)
    growth.finish()
    assert size(4, 12) == 16


def test_the_episodes_flag_overrides_a_file_s_grow_and_conflicts_with_the_flag(tmp_path):
    (config := tmp_path / "nightly.yaml").write_text("grow: 5\n")
    assert (load_settings(config).grow, load_settings(config, episodes="9").grow) == (5, 0)
    with pytest.raises(InputError, match="not both"):
        load_settings(episodes="9", grow="5")


@pytest.mark.real
def test_a_growth_whose_commit_failed_adds_nothing_when_it_is_run_again(served):
    grow = "ocelot collect --grow 2 --seconds 0.4 --frames jpeg --workers 1 --commit"
    served.run("sh -c 'git init -q && touch notes && git add notes'")
    (hook := served.folder / ".git/hooks/pre-commit").write_text("#!/bin/sh\necho not today >&2; exit 1\n")
    hook.chmod(0o755)
    assert "did not commit it (not today)" in served.refused(grow)
    hook.unlink()
    assert "2 episodes (0 new)" in served.run(grow)
    assert "dataset.dvc" in served.run("git ls-tree HEAD") and "A  notes" in served.run("git status --short")


@pytest.mark.real
def test_two_scheduled_runs_double_a_dataset_that_was_set_up_in_the_form(terminal):
    with serving(terminal, terminal.folder) as api:
        nightly = api.get("deployments/name/collect-dataset/nightly").json()
        with chromium_page() as page:
            page.goto(str(api.base_url.join(f"/v2/deployments/deployment/{nightly['id']}/edit")))
            page.get_by_role("tab", name="Change").last.click()
            page.get_by_role("tabpanel", name="High").first.get_by_role("spinbutton").fill("1.9")
            for title, value in {"Grow": "3", "Seconds": "0.4", "Workers": "1"}.items():
                page.get_by_label(f"{title} (Optional)").fill(value)

            def saved():
                """The server refuses a change while its database is busy."""
                with page.expect_response(lambda response: response.request.method == "PATCH") as answer:
                    page.get_by_role("button", name="Save").click()
                return answer.value.ok

            until(saved)
        assert api.get(f"deployments/{nightly['id']}").json()["parameters"]["grow"] == 3

        # Both are due at once, so the second must wait for the first.
        start = datetime.now(UTC) + timedelta(seconds=12)
        twice = {"rrule": f"DTSTART:{start:%Y%m%dT%H%M%S}\nRRULE:FREQ=SECONDLY;COUNT=2"}
        until(
            lambda: api.post(f"deployments/{nightly['id']}/schedules", json=[{"schedule": twice}]).is_success
        )

        def ended():
            runs = api.post("flow_runs/filter").json()
            return sum(run["state_type"] in ("COMPLETED", "FAILED", "CRASHED") for run in runs) == 2 and runs

        runs = until(ended, timeout_s=400)
    assert [(run["auto_scheduled"], run["state_name"]) for run in runs] == [(True, "Completed")] * 2

    dataset = terminal.folder / "datasets/nightly"
    index = pd.read_parquet(dataset / "index.parquet")
    assert len(index) == index.fingerprint.nunique() == len(set(digests(dataset).values())) == 6
    assert json.loads((dataset / "metadata.json").read_text())["settings"]["kicks"]["gap_s"] == [0.7, 1.9]
    assert len(set(re.findall(r"\+- md5: (\w+\.dir)", terminal.run("git log -p datasets/nightly.dvc")))) == 2
    terminal.run(f"git clone -q . {terminal.home}/clone")
    compare = "ocelot diff datasets/nightly@HEAD~1 datasets/nightly@HEAD"
    assert "3 added, 0 removed, 0 changed, 0 renamed, 3 unchanged" in terminal.run(
        compare, 1, terminal.home / "clone"
    )
