"""The oracle: a scripted expert that reads true poses. It replans every frame, so it handles any state."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ocelot.simulation.picking import arm
from ocelot.simulation.picking.features import Phase
from ocelot.simulation.picking.scene import Assignment, Item

if TYPE_CHECKING:
    from ocelot.simulation.picking.engine.physics import Physics, Reading

TRIES = 3
_GAIN_PER_S = 12.0
_TOP_SPEEDS, _ACCELERATIONS = np.array([0.4, 0.28, 1.6]), np.array([2.0, 2.0, 8.0])
"""Speed and acceleration limits: horizontal and vertical (m/s, m/s²), and rotational (rad/s, rad/s²)."""
_JOINT_SPEED_SHARE = 0.7
_GRASP_DEPTH_M = 0.022
_CLEARANCE_M = 0.05
_ALIGNED_M, _FUNNEL_M = 0.002, 0.015
_ARC_M = 0.04
"""Turns an error in yaw into a distance at the fingers."""
_WIDE_OPEN_M = 1.85 * arm.FINGER_TRAVEL_M
_SYMMETRY_RAD = {"cube": math.pi / 2, "mug": math.pi}
"""The angle between equivalent grasps of a shape. A mug is grasped at right angles to its handle."""


def grasp_point(item: Item, object_pos: np.ndarray) -> np.ndarray:
    """Return the point to grasp. It is near the top, so that the hand clears a tall object."""
    return object_pos + np.array([0, 0, max(0, item.height_m / 2 - _GRASP_DEPTH_M)])


def in_grasp(item: Item, object_pos: np.ndarray, hand_pos: np.ndarray, finger_pos: np.ndarray) -> np.ndarray:
    """Whether the object is at the hand and the fingers' gap matches its width. Takes one frame or many."""
    near = np.linalg.norm(grasp_point(item, object_pos) - hand_pos, axis=-1) < 0.012
    return near & (np.abs(finger_pos.sum(axis=-1) - item.width_m) < 0.004)


class Oracle:
    """Call `act` once a frame."""

    def __init__(self, assignment: Assignment, may_miss: bool) -> None:
        self._assignment = assignment
        self._miss_m = assignment.miss_m if may_miss else None
        self.phase = Phase.APPROACH
        self.missed: list[range] = []
        """For each failed grasp, the frames from the start of the descent until the failure was detected."""
        self.finished = False
        self._step, self._descent = -1, -1

    def act(self, physics: "Physics") -> np.ndarray:
        self._step += 1
        position, rotation, jacobian = physics.commanded_hand()
        # The hand's x axis is level, and points along the world's x at a yaw of 0.
        goal, yaw = self._plan(physics, position, math.atan2(rotation[1, 0], rotation[0, 0]))
        closed = Phase.CLOSE <= self.phase <= Phase.LOWER
        moving = jacobian @ physics.target_step * arm.RATE_HZ
        twist = _twist(np.concatenate([goal - position, _turn_to(rotation, yaw)]), moving)
        target = physics.joint_target + _joint_velocity(jacobian, twist, physics.joint_target) / arm.RATE_HZ
        return np.array([*target.clip(*arm.JOINT_LIMITS_RAD), arm.CLOSED if closed else arm.OPEN], np.float32)

    def _plan(self, physics: "Physics", position: np.ndarray, yaw: float) -> tuple[np.ndarray, float]:
        """Sets the phase, and returns where the hand should go and with what yaw."""
        now, item = physics.reading, self._assignment.item
        object_pos = now.object_pos[self._assignment.target]
        to_go = self._assignment.goal - object_pos
        placed = math.hypot(*to_go[:2]) < 0.01 and abs(to_go[2]) < 0.0015
        if physics.gripper < (arm.OPEN + arm.CLOSED) / 2 and not placed:
            if abs(physics.gap_speed_m_s) > 0.02:
                self.phase = Phase.CLOSE
                return position, yaw
            # This also detects a failed lift, which leaves the object away from the hand.
            if in_grasp(item, object_pos, now.hand_pos, now.finger_pos):
                return self._carry(now.hand_pos + to_go, position, yaw)
            self.missed.append(range(max(self._descent, 0), self._step))
            self._miss_m, self._descent, self.finished = None, -1, len(self.missed) >= TRIES
        elif now.finger_pos.sum() > _WIDE_OPEN_M:
            return self._retract(object_pos, position, yaw) if placed else self._reach(now, position, yaw)
        self.phase = Phase.OPEN
        return position, yaw

    def _reach(self, now: "Reading", position: np.ndarray, yaw: float) -> tuple[np.ndarray, float]:
        scene, target, item = self._assignment.scene, self._assignment.target, self._assignment.item
        goal = grasp_point(item, now.object_pos[target])
        wanted = math.atan2(goal[1], goal[0])
        if symmetry := _SYMMETRY_RAD.get(item.shape):
            w, _, _, z = now.object_quat[target].tolist()
            # If two grasps suit the wrist equally, prefer the one nearer to the hand's current yaw.
            own, easy = 2 * math.atan2(z, w), wanted + 0.1 * (yaw - wanted)
            wanted = own + symmetry * round((easy - own) / symmetry)
        turn_m = _ARC_M * abs(wanted - yaw)
        if self._descent < 0 and math.dist(goal[:2], position[:2]) + turn_m < _FUNNEL_M:
            self._descent = self._step
        if self._miss_m and self._descent >= 0:
            goal = goal + _yawed(wanted) @ self._miss_m
        cruise_m = max(other.height_m for other in scene.items) + _CLEARANCE_M
        self.phase = Phase.DOWN if self._descent >= 0 else Phase.APPROACH
        if math.dist(goal, now.hand_pos) + turn_m < _ALIGNED_M:
            self.phase = Phase.CLOSE
        return _route(position, goal, cruise_m, turn_m), wanted

    def _carry(self, goal: np.ndarray, position: np.ndarray, yaw: float) -> tuple[np.ndarray, float]:
        scene, item = self._assignment.scene, self._assignment.item
        tallest_m = max((other.height_m for other in scene.items if other is not item), default=0.02)
        way = _route(position, goal, cruise_m := goal[2] + tallest_m + _CLEARANCE_M, 0)
        if math.dist(goal[:2], position[:2]) < _FUNNEL_M:
            self.phase = Phase.LOWER
        else:
            self.phase = Phase.LIFT if position[2] < cruise_m - 0.02 else Phase.MOVE
        # Keep the yaw, unless the wrist would have to turn too far.
        bearing = math.atan2(goal[1], goal[0])
        return way, min(max(yaw, bearing - 1.7), bearing + 1.7)

    def _retract(self, object_pos: np.ndarray, position: np.ndarray, yaw: float) -> tuple[np.ndarray, float]:
        clear_m = object_pos[2] + self._assignment.item.height_m / 2 + _CLEARANCE_M
        self.phase, self.finished = Phase.RETRACT, bool(position[2] > clear_m + 0.015)
        return np.array([*position[:2], clear_m + 0.02]), yaw


def _route(position: np.ndarray, goal: np.ndarray, cruise_m: float, turn_m: float) -> np.ndarray:
    """Return the next waypoint: up to cruising height, across, then down as the hand lines up."""
    off = (math.dist(goal[:2], position[:2]) + turn_m - _ALIGNED_M) / _FUNNEL_M
    height = goal[2] + (cruise_m - goal[2]) * min(max(off, 0), 1)
    free = min(max(1 - (height - position[2]) / 0.025, 0), 1)
    return np.array([*(position + free * (goal - position))[:2], height])


def _yawed(yaw: float) -> np.ndarray:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _turn_to(rotation: np.ndarray, yaw: float) -> np.ndarray:
    """The rotation vector, in the world, that points the hand straight down at this yaw."""
    turn = _yawed(yaw) * [1, -1, -1] @ rotation.T
    axis = (turn - turn.T)[[2, 0, 1], [1, 2, 0]] / 2
    sine = math.hypot(*axis)
    return axis * math.atan2(sine, (turn.trace() - 1) / 2) / max(sine, 1e-9)


def _twist(error: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """Return the hand's next linear and angular velocity, within limits and able to stop at the goal."""
    twist = np.empty(6)
    for axes, top, most in zip(
        (slice(2), slice(2, 3), slice(3, 6)), _TOP_SPEEDS, _ACCELERATIONS, strict=True
    ):
        distance = max(math.hypot(*error[axes]), 1e-9)
        speed = min(top, _GAIN_PER_S * distance, math.sqrt(most * distance))
        change = error[axes] * speed / distance - moving[axes]
        twist[axes] = moving[axes] + change * min(1, most / arm.RATE_HZ / max(math.hypot(*change), 1e-9))
    return twist


def _joint_velocity(jacobian: np.ndarray, twist: np.ndarray, joint_pos: np.ndarray) -> np.ndarray:
    """Damped least squares, with a null-space term that pulls the arm towards its home pose."""
    homing = 0.5 * (arm.HOME_RAD - joint_pos)
    damped = jacobian @ jacobian.T + 1e-4 * np.eye(6)
    velocity = homing + jacobian.T @ np.linalg.solve(damped, twist - jacobian @ homing)
    return velocity / max(1, np.abs(velocity / arm.JOINT_SPEEDS_RAD_S).max() / _JOINT_SPEED_SHARE)
