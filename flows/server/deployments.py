"""Registers `prefect.yaml`'s deployments, and keeps what users have set on them in the UI."""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import WorkPoolFilter, WorkPoolFilterName
from prefect.variables import Variable
from ruamel.yaml import YAML

from ocelot import infra
from ocelot.flows.collect import collect_dataset, collect_pick_place
from ocelot_data.errors import InputError

_LAST_REGISTERED = "ocelot_deployments"
"""The Prefect variable that holds the digest and default parameters of the last registration."""


def register_deployments(pool: str) -> None:
    source, yaml = Path(infra.__file__).with_name("prefect.yaml"), YAML(typ="safe", pure=True)
    project = yaml.load(source)
    defaults = {each["name"]: each.get("parameters") or {} for each in project["deployments"]}
    forms = [flow.parameters.model_dump() for flow in (collect_dataset, collect_pick_place)]
    made_of = json.dumps([project, str(Path.cwd()), forms], default=str)
    digest = hashlib.sha256(made_of.encode()).hexdigest()
    last: Any = Variable.get(_LAST_REGISTERED, {"digest": "", "defaults": defaults})
    with get_client(sync_client=True) as client:
        found = client.read_deployments(work_pool_filter=WorkPoolFilter(name=WorkPoolFilterName(any_=[pool])))
    saved = {deployment.name: deployment.parameters for deployment in found}
    if last["digest"] == digest and defaults.keys() <= saved.keys():
        return
    for each in project["deployments"]:
        name, earlier = each["name"], last["defaults"].get(each["name"], {})
        edited = {key: value for key, value in saved.get(name, {}).items() if value != earlier.get(key)}
        each["parameters"] = defaults[name] | edited
    with tempfile.TemporaryDirectory() as folder:
        yaml.dump(project, merged := Path(folder, "prefect.yaml"))
        command = [sys.executable, "-P", "-m", "prefect", "--no-prompt", "deploy", "--all", "--prefect-file"]
        done = subprocess.run([*command, merged], capture_output=True, text=True)
    if done.returncode:
        cause = (done.stdout + done.stderr).strip().splitlines()[-1]
        raise InputError(f"Prefect refused the deployments ({cause}); mend {source.resolve()}")
    Variable.set(_LAST_REGISTERED, {"digest": digest, "defaults": defaults}, overwrite=True)
