from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocelot.simulation.following.assets.library import Library
from ocelot.simulation.following.gates.signal_gates import miscalibrated, wrong_action
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.labels.truth import untrue
from ocelot.simulation.following.language.phrasebook import built_in
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.scenario import Scenario
from ocelot_data.errors import InputError
from tests.support.datasets import USUAL_LABELS, make_dataset
from tests.support.tampering import read

MULTI_FACE = "person_left", "person_right", "attribute", "closest"


@pytest.fixture(scope="module")
def planned(library):
    planner = Planner(FollowingRecipe(seed=41), library)
    return [planner.rehearsal(index) for index in range(480)]


def reduced(library, change):
    changed = ((change(asset), library.folders[asset.id]) for asset in library.assets.values())
    return Library((asset, folder) for asset, folder in changed if asset)


def test_the_episodes_cover_the_picture_and_are_rarely_idle(planned):
    followed = [signals for _, signals in planned if signals.target >= 0]
    pixels = np.concatenate([s.face_px[s.target_visible, s.target] for s in followed])
    actions = np.concatenate([s.action[s.target_visible] for s in followed])
    cells = np.histogram2d(*pixels.T, bins=10, range=[[-0.5, 223.5]] * 2)[0]
    assert cells.sum() == len(pixels)
    assert (cells / len(pixels) >= 0.001).mean() >= 0.9
    assert (np.abs(actions) < 0.1).all(axis=1).mean() <= 0.3


def test_every_label_is_true_in_the_world_itself(planned):
    for scenario, signals in planned:
        x, y, z = np.moveaxis(signals.face_pos, -1, 0)
        bearing, distance = np.arctan2(y, x), np.sqrt(x**2 + y**2 + (z - 1) ** 2)
        chosen = {"person_left": bearing, "person_right": -bearing, "closest": -distance}.get(scenario.label)
        if chosen is not None:
            assert (chosen.argmax(axis=1) == scenario.target).all()
        if scenario.label in ("face_left", "face_right"):
            assert (bearing[0, 0] > signals.joint_pos[0, 0]) == (scenario.label == "face_left")
        assert (x.shape[1] >= 2) == (scenario.label in (*MULTI_FACE, "missing")) or scenario.label == "stop"
        assert (wrong_action(signals), miscalibrated(signals)) == (None, None)


def test_attributes_are_those_of_the_library(planned, library):
    for scenario, _ in planned:
        if scenario.label == "attribute":
            has = [
                library.assets[face.asset].attributes[scenario.attribute] for face in scenario.layout.faces
            ]
            assert has.count(True) == 1 and has[scenario.target]


def test_faces_stay_within_the_ranges_and_turn_smoothly(planned):
    for scenario, signals in planned:
        if LABELS[scenario.label].walk:
            continue
        assert (signals.face_pos >= (0.4999, -1.0001, 0.4999)).all() and (
            signals.face_pos <= (3.0001, 1.0001, 1.8001)
        ).all()
        velocity = np.diff(signals.face_pos, axis=0) * 15
        assert np.linalg.norm(velocity, axis=-1).max(initial=0) <= 0.501
        assert np.linalg.norm(np.diff(velocity, axis=0), axis=-1).max(initial=0) <= 0.3


def test_motions_and_speeds_are_not_thinned_out_by_the_labels(planned, library):
    motions = [
        face.motion
        for scenario, _ in planned
        if scenario.label in MULTI_FACE
        for face in scenario.layout.faces
        if library.assets[face.body.asset].attributes["standing"]
    ]
    assert min(Counter(motion.kind for motion in motions).values()) > 0.17 * len(motions)
    assert np.mean([motion.speed_m_s for motion in motions]) == pytest.approx(0.275, abs=0.03)


def test_half_of_the_multi_face_episodes_are_twins_with_another_command_and_target(planned):
    scenes = defaultdict(list)
    for scenario, _ in planned:
        if scenario.label in MULTI_FACE:
            scenes[scenario.layout.id].append(scenario)
    twins = [pair for pair in scenes.values() if len(pair) == 2]
    assert 2 * len(twins) / sum(map(len, scenes.values())) == pytest.approx(0.5, abs=0.03)
    assert all(a.target != b.target and a.cmd != b.cmd and a.split == b.split for a, b in twins)


def test_splits_are_80_10_10_with_every_label_and_nothing_shared(planned):
    used, labels = defaultdict(set), defaultdict(set)
    for scenario, signals in planned:
        used[scenario.split] |= {*signals.metadata["face_ids"], *signals.metadata["background_ids"]}
        labels[scenario.split].add(scenario.label)
    counts = Counter(scenario.split for scenario, _ in planned)
    assert [counts[split] for split in ("train", "val", "test")] == pytest.approx([384, 48, 48], abs=12)
    assert all(found == USUAL_LABELS for found in labels.values())
    assert len(set.union(*used.values())) == sum(map(len, used.values()))


def test_absent_episodes_use_ordinary_words_and_zero_labels_while_the_camera_moves(planned):
    borrowed = {"track", "slow", "face_left", "face_right", *MULTI_FACE}
    ordinary = {cmd for cmd, entry in built_in().entries.items() if entry.meaning[0] in borrowed}
    absent = [signals for scenario, signals in planned if scenario.label == "absent"]
    assert len(absent) > 20
    assert all(s.cmd.lower() in ordinary and not s.action.any() and s.executed_vel.any() for s in absent)


def test_a_kick_ends_with_the_target_near_its_pixel(planned):
    misses = [
        np.abs(signals.face_px[kick.start + kick.steps, signals.target] / 223 - kick.landing).max()
        for scenario, signals in planned[:200]
        for kick in scenario.kicks
        if signals.target >= 0 and kick.start + kick.steps < scenario.length
    ]
    assert np.median(misses) < 0.05


@settings(max_examples=15)
@given(seed=st.integers(0, 2**63 - 1), index=st.integers(0, 10**7))
def test_a_scenario_depends_on_its_number_alone_and_survives_json(library, seed, index):
    recipe = FollowingRecipe(seed=seed, seconds=1)
    busy = Planner(recipe, library)
    busy.scenario(index + 1)
    scenario = Planner(recipe, library).scenario(index)
    assert busy.scenario(index) == scenario
    assert Scenario.model_validate_json(scenario.model_dump_json()).layout.id == scenario.layout.id


def test_a_library_without_attributes_leaves_that_label_out(library):
    planner = Planner(
        FollowingRecipe(seconds=1),
        reduced(
            library,
            lambda asset: asset.model_copy(update={"attributes": {}}) if asset.kind == "face" else asset,
        ),
    )
    assert list(planner.casting.left_out) == ["attribute", "missing"]
    assert {planner.scenario(index).label for index in range(32)} == USUAL_LABELS - {"attribute", "missing"}


def test_a_library_with_no_held_out_faces_is_refused(library):
    small = reduced(library, lambda asset: None if (asset.kind, asset.split) == ("face", "test") else asset)
    with pytest.raises(InputError, match=r"2 or more faces in each split.*0 in test"):
        Planner(FollowingRecipe(), small)


def test_a_face_on_one_side_never_crosses_to_the_other(planned):
    for scenario, signals in planned:
        if sign := {"face_left": -1, "face_right": 1}.get(scenario.label):
            assert (sign * (signals.face_px[:, 0, 0] - 111.5)).min() > -4
            assert "of the picture" not in scenario.cmd


def test_narrow_ranges_give_every_episode_a_scene(library):
    planner = Planner(FollowingRecipe(faces={"x_m": (1, 1.5)}), library)
    for _, signals in map(planner.rehearsal, range(60, 72)):
        assert untrue(signals) is None and signals.face_pos[..., 0].max(initial=1) <= 1.5001


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"faces": {"x_m": (2, 2), "y_m": (-0.5, 0.5)}}, "no room for `closest`"),
        (
            {"light": {"sun": (0, 0), "ambient": (0.05, 0.05)}, "sensor": {"brightness": (-80, -70)}},
            "too dark",
        ),
    ],
)
def test_hopeless_settings_are_refused_before_any_episode_is_made(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        make_dataset(tmp_path / "d", episodes=24, seconds=0.2, **settings)
    assert not list(tmp_path.rglob("*.h5"))


def test_in_a_dark_room_every_target_can_still_be_seen(tmp_path):
    dataset = make_dataset(
        tmp_path / "d", episodes=24, seconds=0.4, light={"sun": (0, 0), "ambient": (0.05, 0.05)}
    )
    for number in range(24):
        signals, frames = read(dataset, f"ep_{number:06d}")
        if signals.target_visible[-1]:
            x0, y0, x1, y1 = signals.face_box[-1, signals.target].clip(0).round().astype(int)
            assert frames[-1][y0:y1, x0:x1].mean() > 10


def test_an_attribute_too_long_for_a_policy_is_refused_in_a_library_that_already_has_it(library):
    def rename(asset):
        return asset.model_copy(update={"attributes": {"帽" * 50: asset.attributes.get("hat", False)}})

    with pytest.raises(InputError, match="a policy takes at most 128"):
        Planner(FollowingRecipe(), reduced(library, rename))
