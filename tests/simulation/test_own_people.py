"""A family's few photos: borrowed faces, weights, and commands with names."""

import copy
import hashlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocelot.simulation.following.assets import builtin_folder, open_library
from ocelot.simulation.following.assets.library import MANIFEST, Manifest
from ocelot.simulation.following.labels.truth import untrue
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.planning.strata import Group
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.task import FollowFace
from ocelot.simulation.settings import load_settings
from ocelot_data.errors import InputError
from tests.support.datasets import USUAL_LABELS
from tests.support.photos import drawn

FAMILY = [("Ana", "train"), ("ana", "train"), ("Ana", "test"), ("Bo", "train"), ("<b>&{name}", "train")]
NAMES = {"Ana", "Bo", "<b>&{name}"}
ONLY_NAMES = ["named", "named_missing"]


def make_family(folder, people, **weights):
    """Built-in pictures under other ids, as if imported."""
    folder.mkdir()
    assets = []
    for number, ((name, split), face) in enumerate(zip(people, drawn("face"), strict=False)):
        content = (builtin_folder() / face.file).read_bytes() + b"\0"
        (folder / f"{number}.png").write_bytes(content)
        facts = {"id": hashlib.sha256(content).hexdigest()[:16], "file": f"{number}.png", "attributes": {}}
        facts |= {"name": name, "split": split, "weight": weights.get(str(name), 1)}
        assets.append(face.model_copy(update=facts | {"notes": {"person": "secret", "photo": "secret.jpg"}}))
    (folder / MANIFEST).write_text(Manifest(assets=assets).model_dump_json())
    return str(folder)


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    """Three names, and a photo that could be of anybody."""
    return make_family(tmp_path_factory.mktemp("people") / "family", [*FAMILY, (None, "train")])


@pytest.fixture(scope="module")
def mixed(family):
    return open_library([family, "builtin"])


@pytest.fixture(scope="module")
def rehearsed(mixed):
    planner = Planner(FollowingRecipe(seconds=0.4, labels=ONLY_NAMES), mixed)
    return list(map(planner.rehearsal, range(60)))


def test_a_named_target_is_that_person_and_nobody_else_could_be(mixed, rehearsed):
    for scenario, signals in rehearsed:
        cast = [mixed.assets[face.asset] for face in scenario.layout.faces]
        is_named = [(face.name or "").lower() == scenario.attribute.lower() for face in cast]
        assert is_named == [place == scenario.target for place in range(len(cast))]
        assert all(face.name or not face.imported_face for face in cast)
        assert len({face.person for face in cast}) == len(cast) and {f.split for f in cast} == {
            scenario.split
        }
        assert scenario.attribute in scenario.cmd and "secret" not in str(signals.metadata)
        assert signals.action.any() == (scenario.label == "named")
    followed = {(s.attribute, s.split) for s, _ in rehearsed if s.label == "named"}
    assert followed == {(name, "train") for name in NAMES} | {("Ana", "test")}


def test_neither_the_count_nor_a_photo_among_drawings_tells_whether_to_move(mixed, rehearsed):
    casting, rng = Planner(FollowingRecipe(), mixed).casting, np.random.default_rng(0)
    for label in ONLY_NAMES:
        casts = [casting.cast(rng, Group(0, (label,), "train", ("Ana",)), None) for _ in range(100)]
        assert set(map(len, casts)) == {1, 2, 3}
        assert np.mean([any(face.name for face in cast) for cast in casts]) > 0.7
    twins = Counter(scenario.layout.id for scenario, _ in rehearsed)
    targets = {(s.layout.id, s.attribute) for s, _ in rehearsed if twins[s.layout.id] == 2}
    assert len(targets) == 2 * Counter(twins.values())[2] >= 10


@pytest.mark.parametrize("fault", ["unknown bystander", "another target", "another command"])
def test_the_gate_refuses_a_false_name(rehearsed, fault):
    scenario, signals = next(r for r in rehearsed if r[0].target == 0 and len(r[0].layout.faces) > 1)
    metadata, cmd = copy.deepcopy(signals.metadata), signals.cmd
    faces = metadata["scenario"]["layout"]["faces"]
    if fault == "unknown bystander":
        del faces[1]["name"]
    elif fault == "another target":
        faces[0]["name"] = "Cy"
    else:
        cmd = metadata["scenario"]["cmd"] = f"follow {scenario.attribute}stasia"
    assert untrue(signals) is None and untrue(signals.replace(metadata=metadata, cmd=cmd))


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32), twins=st.booleans())
def test_every_name_is_trained_on_in_the_first_block(mixed, seed, twins):
    planner = Planner(FollowingRecipe(seed=seed, twins=twins), mixed)
    groups = [group for group in map(planner.group, range(50)) if group.labels[0] == "named"]
    assert {name for group in groups if group.split == "train" for name in group.names} == NAMES


def draws(library, **recipe):
    casting, rng = Planner(FollowingRecipe(**recipe), library).casting, np.random.default_rng(0)
    pool = casting.library.pool("face", "train")
    return Counter(casting.lottery.draw(rng, pool, 1)[0].name for _ in range(600))


def test_libraries_and_people_are_drawn_by_weight_and_not_by_their_photos(tmp_path):
    people = [("Ana", "train")] * 4 + [("Bo", "train"), ("Cy", "train")]
    library = open_library([make_family(tmp_path / "family", people, Cy=2), "builtin"])
    counts = draws(library, weights={"family": 4, "builtin": 1})
    for name, share in {"Ana": 0.2, "Bo": 0.2, "Cy": 0.4, None: 0.2}.items():
        assert counts[name] / 600 == pytest.approx(share, abs=0.05)
    with pytest.raises(InputError, match="`weights` names `famly`, and the libraries are builtin, family"):
        draws(library, weights={"famly": 1})


def test_weights_take_a_librarys_path(tmp_path):
    (config := tmp_path / "run.yaml").write_text("weights: {./libs/family.v2/: 1, builtin: '3'}")
    assert load_settings(config).recipe.weights == {"family.v2": 1, "builtin": 3}


def test_one_photo_is_enough_and_has_half_of_the_draws(tmp_path):
    library = open_library([make_family(tmp_path / "me", [("Ana", "train")])])
    assert draws(library)["Ana"] / 600 == pytest.approx(0.5, abs=0.06)
    planner = Planner(FollowingRecipe(seconds=0.4), library)
    held_out = planner.scenario(
        next(n for n in planner.indices("test") if planner.group(n).labels != ("absent",))
    )
    # A replay opens the library afresh, and must find the borrowed faces.
    assert held_out.layout.scene(library).faces


def test_a_run_without_names_or_weights_records_neither(family):
    plain = FollowFace(FollowingRecipe()).recorded_recipe()
    assert plain["labels"].keys() == USUAL_LABELS and "weights" not in plain and "own" not in plain["room"]
    assert "named" in FollowFace(FollowingRecipe(), [family]).recorded_recipe()["labels"]
    asked = FollowFace(FollowingRecipe(labels=["track", "named"])).origin()
    assert "no face has a name" in asked.labels_left_out["named"]


def test_names_go_into_the_users_own_wordings(mixed):
    wordings = {"replace": True, "named": ["folge {name}"]}
    planner = Planner(FollowingRecipe(seconds=0.4, labels=ONLY_NAMES, wordings=wordings), mixed)
    assert {planner.scenario(n).cmd for n in range(8)} == {f"folge {name}" for name in NAMES}
    with pytest.raises(ValueError, match=r"must hold \{name\}"):
        FollowingRecipe(wordings={"named": ["folge Ana"]})
