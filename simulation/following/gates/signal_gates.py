"""The gates that judge an episode's signals. Each gives the reason for which it fails, or None."""

import numpy as np

from ocelot.simulation.following.features import rig_of
from ocelot_data.episode.signals import Signals
from ocelot_data.pan_tilt.mount import Mount
from ocelot_data.pan_tilt.replanning import orders_of
from ocelot_data.pan_tilt.search import Sweep

REPROJECTION_PX = 0.05
ACTION_RAD_S = 1e-3


def miscalibrated(episode: Signals) -> str | None:
    (fx, skew, cx), (lower, fy, cy), last = episode.intrinsics.tolist()
    if min(fx, fy, cx, cy) <= 0 or skew or lower or last != [0, 0, 1]:
        return "`intrinsics` is not a pinhole matrix"
    rig = rig_of(episode)
    # Schema 1 datasets give the camera's aspect ratio only to the nearest pixel, hence the tolerance.
    if not np.allclose(episode.intrinsics, rig.frame_camera.intrinsics, rtol=2e-3):
        return "`intrinsics` is not the rig's"
    rotation, position = episode.extrinsics[:, :3, :3], episode.extrinsics[:, :3, 3]
    rigid = np.abs(rotation @ rotation.transpose(0, 2, 1) - np.eye(3)).max() < 1e-6
    if not (
        rigid and (np.linalg.det(rotation) > 0).all() and (episode.extrinsics[:, 3] == (0, 0, 0, 1)).all()
    ):
        return "`extrinsics` is not a rigid pose"
    if np.abs(_angles(rotation[:, :, 2]) - episode.joint_pos).max() > 1e-5:
        return "`extrinsics` does not look where `joint_pos` says"
    if np.abs(episode.extrinsics - rig.world_from_camera(episode.joint_pos)).max() > 1e-5:
        return "`extrinsics` is not the rig's"
    points = (episode.face_pos - position[:, None]) @ rotation
    ahead = points[..., 2] > 0.2 * np.linalg.norm(points, axis=-1)
    pixels, box = episode.face_px[ahead], episode.face_box[ahead]
    error = np.abs(points[ahead][:, :2] / points[ahead][:, 2:] * (fx, fy) + (cx, cy) - pixels).max(initial=0)
    if error > REPROJECTION_PX:
        return f"`face_pos` reprojects {error:.2f} px from `face_px`"
    return None if ((box[:, :2] < pixels) & (pixels < box[:, 2:])).all() else "`face_box` misses `face_px`"


def _angles(direction: np.ndarray) -> np.ndarray:
    """The pan and tilt that look along (N, 3) world directions."""
    x, y, z = direction.T
    return np.stack([np.arctan2(y, x), -np.arctan2(z, np.hypot(x, y))], axis=1)


def wrong_action(episode: Signals) -> str | None:
    """Recompute the actions from the stored state. Only the search sweep shares code with the oracle."""
    dt = np.diff(episode.timestamp)[:, None]
    if np.abs(episode.timestamp - np.arange(len(episode)) / episode.features.rate_hz).max() > 1e-9:
        return f"`timestamp` does not rise from 0 at the rig's {episode.features.rate_hz} Hz"
    commanded = episode.arrays.get("commanded_pos", episode.joint_pos).astype(float)
    residuals = {
        "`executed_vel` does not lead to the next frame": np.diff(episode.joint_pos, axis=0) / dt
        - episode.executed_vel[:-1]
    }
    if servo := episode.metadata["scenario"].get("servo"):
        driven = np.concatenate([np.diff(commanded, axis=0) / dt, episode.action[-1:]])
        residuals["`executed_vel` is not what these servos do"] = (
            _servo_velocities(episode, servo) - episode.executed_vel[:-1]
        )
    else:
        driven = episode.executed_vel
    residuals["the joints were not given the action, yet `perturbed` is false"] = (
        driven - episode.action
    ) * ~episode.perturbed[:, None]
    if 0 <= episode.target < episode.face_pos.shape[1]:
        aim = _angles(episode.face_pos[:, episode.target] - episode.extrinsics[:, :3, 3])
        error, rate = aim - episode.joint_pos, np.concatenate([[(0, 0)], np.diff(aim, axis=0) / dt])
        # Rounding can put an error on either side of the deadband's edge.
        low, high = (
            _oracle(episode, commanded, error, rate, slack) - episode.action for slack in (-1e-5, 1e-5)
        )
        residuals["`feedforward` is not the target's rate"] = episode.feedforward - rate
        residuals["the action is not the oracle's for this state"] = np.minimum(np.abs(low), np.abs(high))
    for fault, residual in residuals.items():
        if (wrong := (np.abs(residual) > ACTION_RAD_S).any(axis=1)).any():
            return f"frame {wrong.argmax()}: {fault}"
    return None


def _oracle(
    episode: Signals, commanded: np.ndarray, error: np.ndarray, rate: np.ndarray, slack: float
) -> np.ndarray:
    orders, mount = orders_of(episode.metadata["scenario"]), Mount.of(episode.features.rig)
    action = np.clip(
        orders.kp * error * (np.abs(error) > orders.deadband + slack) + rate, -orders.cap, orders.cap
    )
    lost, sweep = ~episode.target_visible, Sweep(mount, orders.cap)
    action[lost] = 0
    if orders.searching and lost.any():
        action[lost] = list(map(sweep.velocity, commanded[lost].tolist()))
    if not orders.within_limits:
        return action
    return action.clip((mount.lower - commanded) / mount.dt, (mount.upper - commanded) / mount.dt)


def _servo_velocities(episode: Signals, servo: dict[str, float]) -> np.ndarray:
    """(N - 1, 2): the expected servo speeds, given the commands, delay, backlash and speed limit."""
    times, speed = episode.timestamp, min(servo["speed_rad_s"], episode.features.rig["speed_rad_s"])
    goals = [np.interp(times[1:] - servo["delay_s"], times, angles) for angles in episode.commanded_pos.T]
    gap = np.transpose(goals) - episode.joint_pos[:-1]
    beyond_play = np.sign(gap) * np.maximum(np.abs(gap) - servo["backlash_rad"] / 2, 0)
    return (beyond_play * episode.features.rate_hz).clip(-speed, speed)
