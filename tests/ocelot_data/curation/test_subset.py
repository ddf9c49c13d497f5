import json
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot.simulation.replay import replay
from ocelot_data import Dataset
from ocelot_data.curation.subset import SubsetFilter, draw, subset
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.merge import merge
from ocelot_data.dataset.statistics import summarise
from ocelot_data.errors import InputError
from ocelot_data.gates.dataset_gates import label_share
from tests.support.browser import lengthened
from tests.support.datasets import check, export_lerobot
from tests.support.stored import listed, stored
from tests.support.terminal import ROOT, digests


def cut(dataset, output, **choice):
    subset(Folder(dataset), output, SubsetFilter(**choice))
    return output


def index(dataset):
    return pd.read_parquet(dataset / "index.parquet")


def test_each_condition_narrows_and_episodes_keep_their_names_and_files(sound_dataset, tmp_path):
    before, rows = digests(sound_dataset, "**/*"), index(sound_dataset)
    (tmp_path / "some.txt").write_text("".join(f"{n}\n" for n in range(2, 22)))
    (tmp_path / "bad.txt").write_text("ep_000005\nep_000023\n")
    choice = {"keep": [tmp_path / "some.txt"], "drop": [tmp_path / "bad.txt"], "drop_splits": ["val"]}
    part = cut(sound_dataset, tmp_path / "part", drop_labels=["track"], **choice)
    wanted = rows[2:22].drop(5).query("split != 'val' and label != 'track'").episode.tolist()
    assert 5 < len(wanted) < 18 and index(part).episode.tolist() == wanted
    assert sorted(listed(part, "train") + listed(part, "test")) == wanted
    assert sorted(path.stem for path in part.glob("episodes/*")) == wanted
    assert all(path.samefile(sound_dataset / "episodes" / path.name) for path in part.glob("episodes/*"))
    assert json.loads((part / "metadata.json").read_text())["counts"]["frames"] == 15 * len(wanted)
    assert digests(sound_dataset, "**/*") == before


def test_a_subset_checks_reads_replays_exports_and_merges(sound_dataset, tmp_path):
    labels = ["track", "search"]
    part = cut(sound_dataset, tmp_path / "part", labels=labels)
    names = index(part).episode.tolist()
    assert {stored(part, name)["metadata"]["label"] for name in names} == set(labels)
    assert check(part).passed and replay(part, names[-1]).identical
    assert Dataset(part).names.tolist() == Dataset(sound_dataset, labels=labels).names.tolist()
    exported = export_lerobot(part, tmp_path / "lerobot", whole_episodes=True)
    assert sum(split.episodes for split in exported.values()) == len(names)
    merge(tmp_path / "whole", [part, cut(sound_dataset, tmp_path / "rest", drop_labels=labels)])
    assert sorted(digests(tmp_path / "whole").values()) == sorted(digests(sound_dataset).values())


def test_the_label_gate_misses_a_label_only_if_it_was_not_dropped_by_name(sound_dataset, tmp_path):
    long = lengthened(sound_dataset, tmp_path / "long", 240)
    (tmp_path / "track.txt").write_text("\n".join(index(long).query("label == 'track'").episode))

    def status(name, **choice):
        folder = Folder(cut(long, tmp_path / name, **choice))
        return label_share(summarise(folder.entries(), folder.features), folder.planned_labels()).status

    assert status("named", drop_labels=["track"]) == "passed"
    assert status("listed", drop=[tmp_path / "track.txt"]) == "failed"


def test_no_episode_file_is_read_and_a_damaged_or_missing_one_can_be_dropped(dataset_copy, tmp_path):
    for path in dataset_copy.glob("episodes/*"):
        path.write_bytes(b"unreadable")
    (dataset_copy / "episodes/ep_000004.h5").unlink()
    with pytest.raises(InputError, match="1 chosen episodes, ep_000004 first"):
        cut(dataset_copy, tmp_path / "part")
    (tmp_path / "bad.txt").write_text("4")
    assert len(index(cut(dataset_copy, tmp_path / "part", drop=[tmp_path / "bad.txt"]))) == 23


def test_a_dataset_of_schema_1_can_be_cut(tmp_path):
    part = cut(ROOT / "tests/fixtures/schema1/dataset", tmp_path / "part", count=2)
    assert len(index(part)) == 2 and check(part).passed


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"labels": ["trak"]}, "no episode of 'trak'; choose among absent, "),
        ({"drop_labels": ["trak"]}, "no episode of 'trak'"),
        ({"drop_splits": ["validation"]}, "no split 'validation'"),
        ({"labels": ["track"], "drop_labels": ["track"]}, "no episode .* meets"),
        ({"count": 25}, "from 1 to 24"),
        ({"count": 0}, "from 1 to 24"),
    ],
)
def test_a_bad_choice_is_refused_and_leaves_nothing(sound_dataset, tmp_path, choice, cause):
    with pytest.raises(InputError, match=cause):
        cut(sound_dataset, tmp_path / "part", **choice)
    assert not any(tmp_path.iterdir())


def test_no_dataset_is_written_over_or_into(dataset_copy, sound_dataset):
    for output, cause in (
        (dataset_copy, "inside"),
        (dataset_copy / "part", "inside"),
        (sound_dataset, "exists"),
    ):
        with pytest.raises(InputError, match=cause):
            cut(dataset_copy, output, count=2)


@pytest.fixture(scope="module")
def rows(sound_dataset):
    """Three strata of scenes: 200 in `train`, 40 in `val`, and 80 pairs of twins."""
    entry = Folder(sound_dataset).entries()[0]
    kinds = [("train", "track", f"a{n}") for n in range(200)] + [("val", "track", f"b{n}") for n in range(40)]
    kinds += [("train", label, f"c{n}") for n in range(80) for label in ("left", "right")]
    return [
        entry._replace(episode=f"ep_{n:06d}", split=split, label=label, scenario_id=scene)
        for n, (split, label, scene) in enumerate(kinds)
    ]


@given(count=st.integers(5, 390), seed=st.integers(0, 1000))
def test_a_draw_keeps_the_shares_and_the_twins_and_lies_in_any_larger_one(rows, count, seed):
    drawn = draw(rows, count, seed)
    names = [entry.episode for entry in drawn]
    assert len(names) == count and names == sorted(set(names))
    assert set(names) < {entry.episode for entry in draw(rows, count + 1, seed)}
    counts = Counter((entry.split, entry.label) for entry in drawn)
    assert abs(counts["val", "track"] - count / 10) < 2 and abs(counts["train", "left"] - count / 5) < 2
    twins = Counter(entry.scenario_id for entry in drawn if entry.label != "track")
    assert list(twins.values()).count(1) <= 1


def test_the_seed_decides_the_draw(rows):
    assert draw(rows, 50, 1) == draw(rows, 50, 1) != draw(rows, 50, 2)


def test_a_subset_may_be_uneven_where_a_run_may_not(sound_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("ocelot_data.gates.verdict.ENFORCED_FROM", 1)
    subset(Folder(sound_dataset), tmp_path / "part", SubsetFilter(labels=["face_left"]))

    def coverage():
        return next(gate.status for gate in check(tmp_path / "part").gates if gate.name == "coverage")

    assert coverage() == "not enforced"
    described = tmp_path / "part/metadata.json"
    described.write_text(described.read_text().replace('"subset": true', '"subset": false'))
    assert coverage() == "failed"
