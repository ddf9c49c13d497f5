import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot.simulation.following.labels import LABELS, catalogue, mix
from ocelot.simulation.following.language.phrasebook import built_in
from ocelot.simulation.settings import validated
from ocelot_data import Dataset
from ocelot_data.errors import InputError
from tests.support.datasets import USUAL_LABELS, check, make_dataset


def counts(labels, episodes):
    planner = validated({"labels": labels}).open_task().planner
    groups = ((index, planner.group(index)) for index in range(episodes))
    return Counter(group.labels[index - group.first] for index, group in groups)


@pytest.mark.parametrize(
    "typed",
    [{"track": 0.75, "stop": 0.25}, {"Track": "75%", "stop": "25 %"}, {"track": 3, "stop": 1, "slow": 0}],
)
def test_the_labels_named_are_the_whole_mix(typed):
    assert counts(typed, 200) == {"track": 150, "stop": 50}


def test_a_list_keeps_the_usual_shares_and_zeros_alone_take_labels_out():
    assert counts(["track", "stop"], 210) == counts("track, stop", 210) == {"track": 140, "stop": 70}
    assert counts({"search": 0}, 37).keys() == USUAL_LABELS - {"search"}


@given(st.dictionaries(st.sampled_from(list(LABELS)), st.floats(0.02, 1), min_size=1))
def test_a_block_holds_any_shares(weights):
    slots = mix.slots(mix.weights(weights))
    for label, weight in weights.items():
        assert slots[label] / sum(slots.values()) == pytest.approx(weight / sum(weights.values()), rel=0.045)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"serch": 1}, "did you mean `search`"),
        ({"track": -1}, "0 or more"),
        ({"track": "0,5"}, "must be a number"),
        ({"track": "50%", "stop": 0.5}, "in percent"),
        (dict.fromkeys(LABELS, 0), "no label is left"),
        ({"track": 1e6, "stop": 1}, "under 0.1%"),
        (3, "a list of labels"),
    ],
)
def test_a_faulty_mix_is_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        validated({"labels": typed})


def test_a_label_that_is_meant_to_be_rare_passes_the_gate_on_shares(tmp_path):
    labels, rig = {"absent": 98, "stop": 2}, {"frame": [64, 64]}
    verdict = check(make_dataset(tmp_path / "d", episodes=100, seconds=0.2, labels=labels, rig=rig))
    assert verdict.statistics.labels == labels
    assert next(gate for gate in verdict.gates if gate.name == "label_share").status == "passed"


def test_the_label_that_the_docs_add_works(tmp_path, monkeypatch, request):
    page = (Path(__file__).parents[3] / "docs/commands.md").read_text("utf-8")
    names = dict(vars(catalogue)) | {"LABELS": {}}
    exec(re.search(r"## Adding a label.*?```python\n(.*?)```", page, re.S)[1], names)
    monkeypatch.setitem(LABELS, "highest", names["LABELS"]["highest"])
    built_in.cache_clear(), request.addfinalizer(built_in.cache_clear)
    data = Dataset(
        make_dataset(tmp_path / "d", episodes=8, seconds=0.4, labels=["highest", "closest"]), labels="highest"
    )
    assert check(tmp_path / "d").passed and len(data.names) >= 2
    for episode in map(data.signals, range(len(data.names))):
        assert episode.cmd == "follow whoever is highest up"
        assert (episode.face_pos[..., 2].argmax(axis=1) == episode.target).all()
