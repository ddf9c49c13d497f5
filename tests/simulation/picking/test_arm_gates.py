"""Each gate is given an episode with just its fault."""

import numpy as np
import pytest

from ocelot.simulation.picking.episode.recording import simulate
from ocelot.simulation.picking.features import Phase
from ocelot.simulation.picking.recipe import PickingRecipe
from ocelot.simulation.picking.task import PickPlace
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.statistics import summarise
from ocelot_data.gates.inspection import Inspector


@pytest.fixture(scope="module")
def sound():
    return simulate(PickingRecipe(misses=1, objects={"count": (3, 3)}, places={"count": (2, 2)}), 0)[1]


def nudged(episode, name, where, by):
    values = episode.arrays[name].copy()
    values[where] += by
    return episode.replace(**{name: values})


def during(episode, phase):
    return np.flatnonzero(episode.phase == phase)


def other(episode):
    return (episode.target + 1) % 3


def renamed(episode, kind, old, new, noun):
    things = episode.metadata["scenario"]["scene"][kind]
    old, new = (f"{things[n]['colour']} {things[n][noun]}" for n in (old, new))
    return episode.replace(cmd=episode.cmd.replace(old, new))


def with_places_moved(episode):
    scenario = episode.metadata["scenario"]
    places = [
        place | {"xy": [place["xy"][0] + 0.025, place["xy"][1]]} for place in scenario["scene"]["places"]
    ]
    scenario = scenario | {"scene": scenario["scene"] | {"places": places}}
    return episode.replace(metadata=episode.metadata | {"scenario": scenario})


SPOILERS = {
    "placed: 2.5 cm off": with_places_moved,
    "placed: still moving": lambda e: nudged(e, "object_pos", (-1, e.target, 0), 0.002),
    "placed: not let go": lambda e: nudged(e, "touching", -1, True),
    "placed: another moved": lambda e: nudged(e, "object_pos", (slice(50, None), other(e), 1), 0.025),
    "grasp: carried untouched": lambda e: e.replace(touching=np.zeros(len(e), bool)),
    "grasp: the fingers too wide": lambda e: nudged(e, "finger_pos", e.touching, 0.0024),
    "grasp: slips": lambda e: nudged(e, "object_pos", (during(e, Phase.MOVE), e.target, 2), -0.007),
    "grasp: moves by itself": lambda e: nudged(e, "object_pos", (slice(3), e.target, 0), 0.015),
    "contact: a knock": lambda e: nudged(e, "stray_force", 20, 3),
    "joints: past a limit": lambda e: nudged(
        nudged(e, "joint_pos", (..., 3), 3), "joint_target", (..., 3), 3
    ),
    "joints: too fast": lambda e: nudged(e, "joint_vel", (0, 2), 2.3),
    "joints: a jump": lambda e: nudged(e, "joint_target", (-1, 0), 0.1),
    "command: another object": lambda e: renamed(e, "items", e.target, other(e), "shape"),
    "command: another place": lambda e: renamed(e, "places", e.place, 1 - e.place, "kind"),
    "command: another target": lambda e: e.replace(target=other(e)),
    "marks: a miss unmarked": lambda e: e.replace(perturbed=np.zeros(len(e), bool)),
    "marks: the grasp marked": lambda e: nudged(e, "perturbed", -20, True),
    "marks: a success as a failure": lambda e: e.replace(success=False),
    "marks: another label": lambda e: e.replace(metadata=e.metadata | {"label": "failure"}),
    "actions: a frame late": lambda e: e.replace(
        joint_target=np.vstack([e.joint_pos[:1], e.joint_target[:-1]])
    ),
    "actions: the gripper late": lambda e: e.replace(gripper=np.append(1, e.gripper[:-1])),
    "calibration: the lens": lambda e: nudged(e, "intrinsics_cam_high", (0, 2), 0.5),
    "calibration: the mount": lambda e: nudged(e, "extrinsics_cam_high", (1, 3), 0.002),
    "calibration: the wrist late": lambda e: e.replace(
        extrinsics_cam_wrist=np.roll(e.extrinsics_cam_wrist, 1, 0)
    ),
    "files: no scenario": lambda e: e.replace(metadata=e.metadata | {"scenario": {}}),
}


@pytest.mark.parametrize("fault", SPOILERS)
def test_a_fault_in_the_signals_fails_its_gate_alone(sound, fault):
    def failed(episode):
        return [gate for gate, cause in PickPlace.gates.faults(episode, None).items() if cause]

    assert (failed(sound), failed(SPOILERS[fault](sound))) == ([], [fault.split(":")[0]])


@pytest.mark.parametrize(("redrawn", "status"), [(25, "passed"), (26, "failed")])
def test_too_many_redrawn_scenes_fail_the_dataset(sound, redrawn, status):
    inspector, second = Inspector(sound.features, PickPlace.gates), sound.metadata | {"redrawn": ["it fell"]}
    first_time, second_time = (
        inspector.describe("ep", e, b"") for e in (sound, sound.replace(metadata=second))
    )
    statistics = summarise([second_time] * redrawn + [first_time] * (100 - redrawn), sound.features)
    assert [gate.status for gate in PickPlace.gates.balance(statistics, None)] == [status]


PICTURE_SPOILERS = {
    "cameras: dark": lambda frames, other: [frame // 16 for frame in frames],
    "cameras: frozen": lambda frames, other: frames[:8] + frames[7:8] * 8 + frames[16:],
    "alignment: mirrored": lambda frames, other: [frame[:, ::-1].copy() for frame in frames],
    "alignment: shifted": lambda frames, other: [np.roll(frame, 4, axis=1) for frame in frames],
    "alignment: another scene's": lambda frames, other: (other * 3)[: len(frames)],
}


@pytest.mark.real
@pytest.mark.parametrize("camera", ["cam_high", "cam_wrist"])
@pytest.mark.parametrize("fault", PICTURE_SPOILERS)
def test_a_fault_in_a_cameras_frames_fails_its_gate_alone(arm_dataset, fault, camera):
    folder = Folder(arm_dataset)
    with folder.open("ep_000000") as file, folder.open("ep_000002") as another:
        signals, frames, others = file.signals(), file.frames(), another.frames()
    inspector = Inspector(folder.features, PickPlace.gates)
    assert not inspector.judge_frames(signals, frames)
    frames[camera] = PICTURE_SPOILERS[fault](frames[camera], others[camera])
    assert set(inspector.judge_frames(signals, frames)) - {"blank"} == {fault.split(":")[0]}
