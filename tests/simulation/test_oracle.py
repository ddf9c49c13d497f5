from itertools import count, islice

import numpy as np
import pytest

from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.episode import recording
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.gates.signal_gates import wrong_action
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.labels.truth import unseen, untrue
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.scorecard import Scorecard
from ocelot.simulation.following.scoring import trial
from ocelot.simulation.following.world.scenario import Scenario
from tests.support.rigs import RIG

NO_KICKS = {"enabled": False}


def errors_px(signals):
    return np.linalg.norm((signals.face_px[:, signals.target] - 111.5) * (640 / 224, 480 / 224), axis=1)


def always_in_view(label):
    return LABELS[label].follows and not LABELS[label].walk


def runs(library, wanted, number, **recipe):
    planner = Planner(FollowingRecipe(kicks=NO_KICKS, **recipe), library)
    return list(islice((run for run in map(planner.rehearsal, count()) if wanted(run[0].label)), number))


def test_the_oracle_holds_moving_faces_within_a_pixel_and_a_half(library):
    long = runs(library, always_in_view, 10, seconds=60, seed=5)
    means = [errors_px(signals)[30:].mean() for _, signals in long]
    assert np.mean(means) < 1.5 and max(means) < 5
    assert Scorecard.of(
        [trial(signals) for _, signals in long], "oracle", "planar"
    ).overall.mean_error_px == pytest.approx(np.mean(means), 1e-3)


def test_a_static_face_is_within_two_pixels_in_under_two_seconds(library):
    for _, signals in runs(
        library,
        lambda label: always_in_view(label) and label != "slow",
        30,
        seconds=3,
        motion={"kinds": "static"},
    ):
        assert errors_px(signals)[29:].max() < 2 < errors_px(signals)[0]


def test_slow_really_is_gentler_in_the_same_scene(library):
    ((scenario, slow),) = runs(library, "slow".__eq__, 1, seconds=2)
    brisk = scenario.model_copy(update={"gains": scenario.normal_gains})
    normal = rollout(BlindEngine(RIG.frame, RIG), brisk, scenario.layout.scene(library))
    assert np.abs(slow.action).max() < 0.7 * np.abs(normal.action).max()


class Bolting:
    def __init__(self, velocity):
        self.velocity = velocity

    def reset(self, command):
        pass

    def act(self, view):
        return self.velocity


def drive(library, label, velocity, rescue):
    ((scenario, _),) = runs(library, label.__eq__, 1, seconds=4)
    return rollout(
        open_engine("planar"), scenario, scenario.layout.scene(library), None, Bolting(velocity), rescue
    )


def test_a_policy_that_turns_away_scores_badly(library):
    lost = Scorecard.of(
        [trial(drive(library, label, (2, 0), rescue=False)) for label in ("person_right", "track")],
        "oracle",
        "planar",
    )
    assert lost.overall.mean_error_deg > 30 and lost.overall.right_person_rate == 0


@pytest.mark.parametrize(("velocity", "rate"), [((0, 0), 1), ((float("nan"), 0), 1), ((2, 0), 0)])
def test_stillness_is_judged_by_what_the_policy_asks_for_even_against_a_limit(library, velocity, rate):
    assert (
        Scorecard.of(
            [trial(drive(library, "absent", velocity, rescue=False))], "oracle", "planar"
        ).overall.still_rate
        == rate
    )


def test_while_a_policy_drives_the_oracle_labels_and_keeps_the_target_in_view(library):
    signals = drive(library, "track", (1, 0.5), rescue=True)
    assert (wrong_action(signals), unseen(signals)) == (None, None)
    assert (signals.executed_vel[signals.perturbed] == (1, 0.5)).all(axis=1).sum() > 10


def test_an_episode_that_a_policy_would_make_false_is_driven_by_the_oracle(library, monkeypatch):
    """Seen at the picture's edge, perspective enlarges the further face until the two look alike."""
    ((scenario, _),) = runs(library, "closest".__eq__, 1, seconds=2, faces={"count": (2, 2)})
    fields = scenario.model_dump()
    fields["layout"]["start_joint_pos"] = (0, 0)
    for number, face in enumerate(fields["layout"]["faces"]):
        face["motion"].update(kind="static", start=(2, 0, 1) if number == scenario.target else (2.5, 0.7, 1))
    scenario = Scenario.model_validate(fields)
    scene, engine, policy = scenario.layout.scene(library), open_engine("planar"), Bolting((-0.5, 0))
    assert untrue(rollout(engine, scenario, scene, None, policy, rescue=True))
    monkeypatch.setattr(recording, "load_policy", lambda *_: policy)
    signals = recording.Recorder(RIG, "planar", "mine:Bolting", "jpeg").record(scenario, library).signals
    assert not untrue(signals) and signals.metadata["driver"] == "oracle"


@pytest.mark.parametrize(("label", "pan"), [("person_left", 2), ("person_right", -2)])
def test_a_blind_swing_to_the_side_named_picks_nobody(library, label, pan):
    assert (
        Scorecard.of(
            [trial(drive(library, label, (pan, 0), rescue=False))], "oracle", "planar"
        ).overall.right_person_rate
        == 0
    )


@pytest.mark.parametrize("size", [(224, 224), (640, 480)])
def test_stored_frames_have_the_noise_asked_for_whatever_the_driver_sees(library, size):
    sensor = {"noise": (0.015, 0.015), "brightness": (0, 0)}
    ((scenario, _),) = runs(library, "absent".__eq__, 1, seconds=0.2, sensor=sensor)
    frames = []
    rollout(
        open_engine("planar", size), scenario, scenario.layout.scene(library), frames.append, Bolting((0, 0))
    )
    assert (frames[1].astype(float) - frames[0]).std() / 2**0.5 == pytest.approx(0.015 * 255, rel=0.1)
