"""Metrics of how well a policy carried out each episode's command."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ocelot.robot.camera import Camera
from ocelot.simulation.following.features import rig_of
from ocelot.simulation.following.gates.rules import idle
from ocelot.simulation.following.labels import LABELS
from ocelot_data.episode.signals import Signals
from ocelot_data.pan_tilt.mount import Mount
from ocelot_data.pan_tilt.replanning import Replanner

SETTLING_S = 2.0
"""Episodes start off centre, so their beginning is not scored."""
ON_TARGET_DEG = 5.0
"""The camera is on a face only if it points within this angle of it."""
FOUND_WITHIN_S = 6.0
_GRACE_S = 0.5
"""The unscored period after the target is found, reappears or vanishes."""
_SUCCESS_SHARE = 0.8
_NO_FRAMES = np.empty(0)


@dataclass(frozen=True)
class Score:
    """A metric is None if it applies to no frame. docs/evaluation.md defines each one."""

    episodes: int
    success_rate: float | None
    mean_error_px: float | None
    mean_error_deg: float | None
    worst_episode_error_px: float | None
    right_person_rate: float | None
    still_rate: float | None
    found_rate: float | None
    overshoot_deg: float | None
    jitter_deg: float | None


@dataclass(frozen=True)
class Trial:
    """The measurements from one episode's scored frames."""

    label: str
    unseen_wording: bool
    camera: Camera
    error_rad: np.ndarray
    right_person: np.ndarray
    still: np.ndarray
    found: bool | None = None
    overshoot_rad: float | None = None
    jitter_rad: float | None = None

    @property
    def error_px(self) -> np.ndarray:
        focal, diagonal = self.camera.fx, np.hypot(*self.camera.size)
        return focal * np.tan(np.minimum(self.error_rad, np.arctan(diagonal / focal)))

    @property
    def success(self) -> bool | None:
        following = self.right_person if self.right_person.size else on_target(self.error_rad)
        met = [part.mean() >= _SUCCESS_SHARE for part in (following, self.still) if part.size]
        met += [] if self.found is None else [self.found]
        return bool(all(met)) if met else None


def on_target(error_rad: np.ndarray) -> np.ndarray:
    return error_rad <= np.radians(ON_TARGET_DEG)


def off_axis_rad(episode: Signals) -> np.ndarray:
    """(N, F): the angle between the optical axis and each face."""
    return angles_from_axis(episode.face_pos, episode.extrinsics)


def angles_from_axis(points_world: np.ndarray, world_from_camera: np.ndarray) -> np.ndarray:
    """(N, P) in rad, for points (N, P, 3) and poses (N, 4, 4)."""
    points = (points_world - world_from_camera[:, None, :3, 3]) @ world_from_camera[:, :3, :3]
    return np.arctan2(np.linalg.norm(points[..., :2], axis=-1), points[..., 2])


def _still(episode: Signals) -> np.ndarray:
    """Return the frames in which the camera is still, except where a policy pushes it against a limit."""
    mount, commanded = Mount.of(episode.features.rig), episode.arrays.get("commanded_pos", episode.joint_pos)
    at_a_limit = (commanded < np.add(mount.lower, 1e-4)) | (commanded > np.subtract(mount.upper, 1e-4))
    return idle(episode.executed_vel) & ~(at_a_limit.any(axis=1) & episode.perturbed)


def _held_for(flags: np.ndarray, frames: int) -> np.ndarray:
    """Return the frames at which `flags` has been true for the last `frames` frames."""
    return np.convolve(flags, np.ones(frames))[: len(flags)] == frames


def _overshoot_rad(aims: np.ndarray, joint_pos: np.ndarray) -> float | None:
    """Return how far the first turn passes both the target's initial and its current position."""
    turn = aims[0] - joint_pos[0]
    if on_target(distance := np.hypot(*turn)):
        return None
    past = np.minimum((joint_pos - aims) @ turn, (joint_pos - aims[0]) @ turn) / distance
    return max(float(past.max()), 0.0)


def _jitter_rad(offsets: np.ndarray, followed: np.ndarray, rate_hz: int) -> float | None:
    """Return the RMS deviation of the target's offset from its centred one-second moving average."""
    if not (ends := np.flatnonzero(_held_for(followed, window := rate_hz | 1))).size:
        return None
    means = np.lib.stride_tricks.sliding_window_view(offsets, window, axis=0).mean(axis=-1)
    swing = offsets[ends - window // 2] - means[ends - window + 1]
    return float(np.sqrt((swing**2).sum(axis=1).mean()))


def trial(episode: Signals) -> Trial:
    rig, times, label = rig_of(episode), episode.timestamp, LABELS[episode.metadata["label"]]
    wording = episode.metadata["scenario"].get("wording") or {}
    about, scored = (episode.metadata["label"], wording.get("unseen", False), rig.view), times >= SETTLING_S
    if episode.target < 0:
        # Turning to the wrong person and stopping there does not count as keeping still.
        stayed = on_target(np.linalg.norm(episode.joint_pos - episode.joint_pos[0], axis=1))
        return Trial(*about, _NO_FRAMES, _NO_FRAMES, (_still(episode) & stayed)[scored])

    angles, grace = off_axis_rad(episode), round(_GRACE_S * rig.rate_hz) + 1
    aims = np.array(
        list(map(Mount.of(episode.features.rig).aim, episode.face_pos[:, episode.target].tolist()))
    )
    error, followed, waiting, found, overshoot = angles[:, episode.target], scored, scored & False, None, None
    if label.searches:
        met = np.logical_or.accumulate(on_target(error))
        followed = scored & _held_for(met, grace)
        if len(episode) >= FOUND_WITHIN_S * rig.rate_hz:
            found = bool(met[times <= FOUND_WITHIN_S][-1])
    elif label.walk:
        # Score only the frames in which the oracle, if it drove, would have the target centred or not see it.
        alone = Replanner.of(episode).run(episode.arrays.__getitem__, 0, len(episode))
        _, poses, visible = map(np.array, zip(*alone, strict=True))
        centred = visible & on_target(2 * np.linalg.norm(aims - poses, axis=1))
        followed = scored & _held_for(centred, grace)
        waiting = scored & _held_for(~visible & ~episode.target_visible, grace)
    else:
        overshoot = _overshoot_rad(aims[~scored], episode.joint_pos[~scored])
    right = (angles.argmin(axis=1) == episode.target) & on_target(error)
    return Trial(
        *about,
        error_rad=error[followed],
        right_person=right[followed] if angles.shape[1] > 1 else _NO_FRAMES,
        still=_still(episode)[waiting],
        found=found,
        overshoot_rad=overshoot,
        jitter_rad=_jitter_rad(aims - episode.joint_pos, followed, rig.rate_hz),
    )


def _mean(parts: Iterable[np.ndarray | float | None], scale: float = 1) -> float | None:
    values = np.concatenate([_NO_FRAMES, *(np.ravel(part) for part in parts if part is not None)])
    return scale * float(values.mean()) if values.size else None


def score(trials: list[Trial]) -> Score:
    degrees = 180 / np.pi
    return Score(
        episodes=len(trials),
        success_rate=_mean(t.success for t in trials),
        mean_error_px=_mean(t.error_px for t in trials),
        mean_error_deg=_mean((t.error_rad for t in trials), degrees),
        worst_episode_error_px=max(
            (float(t.error_px.mean()) for t in trials if t.error_rad.size), default=None
        ),
        right_person_rate=_mean(t.right_person for t in trials),
        still_rate=_mean(t.still for t in trials),
        found_rate=_mean(t.found for t in trials),
        overshoot_deg=_mean((t.overshoot_rad for t in trials), degrees),
        jitter_deg=_mean((t.jitter_rad for t in trials), degrees),
    )
