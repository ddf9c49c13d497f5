"""The run form's schema. test_growing.py fills the form in, in a browser."""

import pytest
from prefect.utilities.schema_tools import validate

from ocelot.flows.collect import collect_dataset, collect_pick_place
from ocelot.simulation.settings import validated


def test_the_form_has_plain_titles_labelled_ends_and_its_groups_folded_last():
    form = collect_dataset.parameters.model_dump_for_openapi()["properties"]
    order = sorted(form, key=lambda name: form[name]["position"])
    assert order[0] == "episodes" and order.index("timeout_s") < order.index("rig")
    assert (form["memory_gb"]["title"], form["room"]["default"]) == ("Memory (GB)", None)
    walls = form["room"]["anyOf"][1]["properties"]["wall_distance_m"]
    assert walls["title"] == "Wall distance (m)"
    assert [end["anyOf"][0]["title"] for end in walls["prefixItems"]] == ["Low", "High"]


@pytest.mark.parametrize(
    ("flow", "task"), [(collect_dataset, "follow-face"), (collect_pick_place, "pick-place")]
)
def test_the_form_admits_the_settings_and_its_defaults_are_theirs(flow, task):
    schema, usual = flow.parameters.model_dump_for_openapi(), validated({"task": task})
    defaults = {name: field["default"] for name, field in schema["properties"].items()}
    assert validated(defaults | {"task": task, "output": "dataset"}) == usual
    assert not validate({name: usual.flat()[name] for name in defaults}, schema)
    group = "faces" if "faces" in defaults else "objects"
    for wrong in {"episodes": 0}, {group: {"count": [1, "many"]}}, {group: {"cuont": [1, 2]}}:
        assert validate(wrong, schema)
