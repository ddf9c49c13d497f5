import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot.simulation.following.language.phrasebook import built_in, open_phrasebook
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.scorecard import Scorecard
from ocelot.simulation.following.scoring import trial
from ocelot.simulation.replay import replay
from ocelot.simulation.settings import load_settings, validated
from ocelot_data import Dataset
from ocelot_data.dataset.merge import merge
from ocelot_data.errors import InputError
from tests.support.datasets import check, make_dataset

GERMAN = Path(__file__).parents[3] / "examples/wordings-de.yaml"


def wordings_in(folder, text):
    (path := folder / "words.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return validated({"wordings": str(path)}).recipe.wordings


def test_hundreds_are_built_in_and_every_meaning_has_some_held_out():
    entries = built_in().entries.values()
    assert len(entries) > 400
    assert all(
        {e.split for e in entries if e.meaning == each.meaning} == {"train", "val", "test"}
        for each in entries
    )


def test_held_out_wordings_stay_out_of_training_and_are_scored_apart(library):
    recipe = FollowingRecipe(labels=["track", "stop"], seconds=2.2, kicks={"enabled": False})
    runs = list(map(Planner(recipe, library).rehearsal, range(200)))
    trained = {*built_in().commands("track"), *built_in().commands("stop")}
    assert all((s.cmd not in trained) == s.wording.unseen for s, _ in runs)
    unseen = Counter(s.split for s, _ in runs if s.wording.unseen)
    assert unseen.keys() == {"val", "test"}
    card = Scorecard.of([trial(signals) for s, signals in runs if s.split == "test"], "oracle", "planar")
    assert card.as_json()["wordings"]["unseen"]["episodes"] == unseen["test"] < card.overall.episodes


def test_a_german_dataset_passes_every_gate_and_replays_without_the_file(tmp_path):
    (words := tmp_path / "de.yaml").write_bytes(GERMAN.read_bytes())
    dataset = make_dataset(tmp_path / "d", episodes=40, seconds=0.4, wordings=str(words))
    words.unlink()
    commands = {episode["label"]: episode["cmd"] for episode in Dataset(dataset).episodes}
    assert len(commands) == 15 and not any(map(built_in().meaning, commands.values()))
    assert "links" in commands["person_left"] or "linke" in commands["person_left"]
    assert check(dataset).passed and replay(dataset, "0").identical


def test_a_few_added_commands_are_used_often_beside_the_built_in_ones(library):
    recipe = FollowingRecipe(
        labels=["stop"], seconds=0.2, faces={"count": (1, 1)}, wordings={"stop": "止まれ"}
    )
    planner = Planner(recipe, library)
    assert 15 < sum(planner.scenario(index).cmd == "止まれ" for index in range(60)) < 45


def test_labels_that_replaced_wordings_lack_are_left_out_with_the_reason(library):
    casting = Planner(FollowingRecipe(wordings={"replace": True, "track": ["suis-moi"]}), library).casting
    assert casting.labels == ("track", "absent", "leaves", "enters", "hidden")
    assert casting.left_out["stop"] == "`wordings` has no command for `stop`"


def test_an_attribute_that_no_face_has_is_refused(library):
    with pytest.raises(InputError, match="attribute `hut`, and the assets have only beard, glasses, hat"):
        Planner(FollowingRecipe(wordings={"attribute": {"Hut": ["folge dem Hut"]}}), library)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.encode("utf-16"),
        lambda text: (
            text.replace("person_left", "Person-Left").replace("true", "Yes").replace("halt ", "halt\xa0 ")
        ),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_commands(tmp_path, saved):
    text = GERMAN.read_text("utf-8")
    assert wordings_in(tmp_path, saved(text)) == wordings_in(tmp_path, text)


def test_they_may_stand_in_the_settings_file_and_survive_a_round_trip(tmp_path):
    (config := tmp_path / "params.yaml").write_text("wordings:\n  replace: no\n  stop: (bitte|) anhalten\n")
    settings = load_settings(config)
    assert open_phrasebook(settings.recipe.wordings).commands("stop")[-2:] == ["bitte anhalten", "anhalten"]
    assert validated(settings.flat()) == settings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must hold labels"),
        ("- folge mir", "must hold labels"),
        ("trak: [folge mir]", "did you mean `track`"),
        ("missing: [folge mir]", "uses the commands of `attribute`"),
        ("track: [los]\nstop: [Los]", "both `track` and `stop`"),
        ("closest: [follow me]", "set `replace: true`"),
        ("track: {train: [los], test: [los]}", "both train and test"),
        ("replace: true\ntrack: {test: [los]}", "give some for train"),
        ("track:\n  - Achtung: folge mir", "put it in quotes"),
        ("track:", "has no command"),
        ("attribute: [folge dem Hut]", "stand under its attribute"),
        ("track: ['(a|(b|c))']", "none inside another"),
        (f"track: [{'ü' * 65}]", "130 bytes"),
        (f"track: ['{'(a|b|c|d)' * 30}']", "over 20,000"),
        ("stop: [hör auf]".encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        wordings_in(tmp_path, text)


@given(st.text(st.characters(categories=["L", "N", "Zs"]), min_size=1, max_size=20).filter(str.strip))
def test_any_script_can_be_a_command(command):
    book = open_phrasebook(FollowingRecipe(wordings={"replace": True, "search": [command]}).wordings)
    assert book.meaning(command) == ("search", None)


def test_runs_that_give_one_command_two_meanings_fail_the_gate_once_merged(tmp_path):
    runs = [
        make_dataset(
            tmp_path / label,
            episodes=count,
            seconds=0.2,
            labels=label,
            wordings={"replace": True, label: "los"},
        )
        for label, count in (("track", 2), ("stop", 1))
    ]
    merge(tmp_path / "both", runs)
    assert [(g.name, list(g.offenders)) for g in check(tmp_path / "both").failed] == [
        ("commands", ["ep_000002"])
    ]
