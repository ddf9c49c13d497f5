"""Steps the physics. Objects are never attached to the hand, so grasps hold by friction alone."""

from typing import NamedTuple

import mujoco
import numpy as np

from ocelot.simulation.picking import arm
from ocelot.simulation.picking.engine.model import BASE, FINGERS, HAND, SUBSTEPS, build, item_name
from ocelot.simulation.picking.features import CAMERAS
from ocelot.simulation.picking.scene import Assignment
from ocelot_data.episode.features import Size

_RAMP = np.arange(1, SUBSTEPS + 1)[:, None] / SUBSTEPS
_STEP_RAD = arm.JOINT_SPEEDS_RAD_S / arm.RATE_HZ
_LEAD_RAD = _STEP_RAD + 1.2 * arm.SERVO_LAG_S * arm.JOINT_SPEEDS_RAD_S
"""How far a target may lead its joint. Without a limit, a blocked arm would lurch when it came free."""
_STRONGEST = 2
"""MuJoCo's code for a contact sensor that reports the strongest of its contacts."""


class Reading(NamedTuple):
    """One frame's values of the dataset arrays with these names, at their stored precision."""

    joint_pos: np.ndarray
    joint_vel: np.ndarray
    finger_pos: np.ndarray
    hand_pos: np.ndarray
    hand_quat: np.ndarray
    object_pos: np.ndarray
    object_quat: np.ndarray
    touching: bool
    stray_force: float
    hand_px_cam_high: np.ndarray
    hand_px_cam_wrist: np.ndarray


class Physics:
    def __init__(self, assignment: Assignment, size: Size) -> None:
        spec = build(assignment.scene, size)
        _add_sensors(spec, assignment)
        self._model = model = spec.compile()
        self._data, self._scratch = mujoco.MjData(model), mujoco.MjData(model)
        self._hand = model.body(HAND).id
        self.joint_target = np.array(assignment.scene.start_rad)
        self.target_step = np.zeros(7)
        """How far the last action moved the joints' targets."""
        self.gripper = arm.OPEN
        self._data.qpos[:9] = self._data.ctrl[:] = [*self.joint_target, *[arm.FINGER_TRAVEL_M] * 2]
        self._sensed = np.zeros((SUBSTEPS, model.nsensordata))
        self.reading = self._read()

    @property
    def gap_speed_m_s(self) -> float:
        return float(self._data.qvel[7:9].sum())

    def step(self, action: np.ndarray) -> None:
        """Like the real controller, this keeps the targets within the joints' limits and speeds."""
        model, data = self._model, self._data
        wanted = (
            action[:7].clip(data.qpos[:7] - _LEAD_RAD, data.qpos[:7] + _LEAD_RAD).clip(*arm.JOINT_LIMITS_RAD)
        )
        self.target_step = (wanted - self.joint_target).clip(-_STEP_RAD, _STEP_RAD)
        self.gripper = float(action[7].clip(arm.CLOSED, arm.OPEN))
        data.ctrl[7:] = self.gripper * arm.FINGER_TRAVEL_M
        # Ramp the targets across the substeps. A jump in each frame shakes objects out of the grip.
        targets, sensed = data.ctrl[:7], data.sensordata
        for substep, target in enumerate(self.joint_target + _RAMP * self.target_step):
            targets[:] = target
            mujoco.mj_step(model, data)
            self._sensed[substep] = sensed
        self.joint_target = self.joint_target + self.target_step
        self.reading = self._read()

    def commanded_hand(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The hand's position, rotation and (6, 7) Jacobian once the joints reach their targets."""
        model, data, jacobian = self._model, self._scratch, np.empty((6, self._model.nv))
        data.qpos[:7] = self.joint_target
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_jacBody(model, data, jacobian[:3], jacobian[3:], self._hand)
        return data.xpos[self._hand].copy(), data.xmat[self._hand].reshape(3, 3).copy(), jacobian[:, :7]

    def _read(self) -> Reading:
        data = self._data
        # After `mj_step`, poses and sensors still describe the previous state.
        mujoco.mj_forward(self._model, data)
        position, objects = data.qpos.astype("f4"), data.qpos[9:].astype("f4").reshape(-1, 7)
        # MuJoCo counts pixels from the picture's corner, and OpenCV from the first pixel's centre.
        pixels = (data.sensordata[:4] - 0.5).astype("f4")
        return Reading(
            joint_pos=position[:7],
            joint_vel=data.qvel[:7].astype("f4"),
            finger_pos=position[7:9],
            hand_pos=data.xpos[self._hand].astype("f4"),
            hand_quat=data.xquat[self._hand].astype("f4"),
            object_pos=objects[:, :3],
            object_quat=objects[:, 3:],
            touching=bool(data.sensordata[4:10].any()),
            stray_force=float(np.linalg.norm(self._sensed[:, 10:].reshape(-1, 3), axis=1).max()),
            hand_px_cam_high=pixels[:2],
            hand_px_cam_wrist=pixels[2:],
        )


def _add_sensors(spec: mujoco.MjSpec, assignment: Assignment) -> None:
    """Add sensors in this order: the hand's pixel in each camera, finger forces, unwanted contacts."""
    kinds, sensors = mujoco.mjtObj, mujoco.mjtSensor
    spec.body(HAND).add_site(name=HAND)
    for camera in CAMERAS:
        seen = {"objtype": kinds.mjOBJ_SITE, "objname": HAND, "reftype": kinds.mjOBJ_CAMERA}
        spec.add_sensor(type=sensors.mjSENS_CAMPROJECTION, refname=camera, **seen)
    others = [item_name(number) for number in range(len(assignment.scene.items))]
    target = others.pop(assignment.target)
    pairs = [
        *((finger, target) for finger in FINGERS),
        ("panda_hand", target),
        *((BASE, body) for body in ("table", *others)),
        *((target, body) for body in others),
    ]
    for first, second in pairs:
        spec.add_sensor(
            type=sensors.mjSENS_CONTACT,
            objtype=kinds.mjOBJ_XBODY if first == BASE else kinds.mjOBJ_BODY,  # XBODY includes children.
            objname=first,
            reftype=kinds.mjOBJ_BODY,
            refname=second,
            intprm=[1 << int(mujoco.mjtConDataField.mjCONDATA_FORCE), _STRONGEST, 1],
        )
