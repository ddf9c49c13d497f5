"""How well a policy followed its targets."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ocelot.robot.camera import Camera
from ocelot.simulation.following.features import rig_of
from ocelot.simulation.following.gates.rules import idle
from ocelot.simulation.following.labels import LABELS
from ocelot_data.episode.signals import Signals

SETTLING_S = 2.0
"""Episodes start off centre, so their beginning is not scored."""
ON_TARGET_DEG = 5.0
"""A camera that looks further off than this has picked nobody, whichever face is nearest."""


@dataclass(frozen=True)
class Score:
    """A figure is None where no frame bears on it."""

    episodes: int
    mean_error_px: float | None
    """From the picture's centre to the target, at the camera's size. A lost one counts as the diagonal."""
    mean_error_deg: float | None
    worst_episode_error_px: float | None
    right_person_rate: float | None
    """The share of multi-face frames in which the target is the nearest face to the centre, and near it."""
    still_rate: float | None
    """The share of frames with nobody there in which the camera is idle."""


@dataclass(frozen=True)
class Trial:
    """One episode's scored frames."""

    label: str
    camera: Camera
    error_rad: np.ndarray
    right_person: np.ndarray
    still: np.ndarray

    @property
    def error_px(self) -> np.ndarray:
        focal, diagonal = self.camera.fx, np.hypot(*self.camera.size)
        return focal * np.tan(np.minimum(self.error_rad, np.arctan(diagonal / focal)))


def off_axis_rad(episode: Signals) -> np.ndarray:
    """(N, F): the angle between the optical axis and each face."""
    return angles_from_axis(episode.face_pos, episode.extrinsics)


def angles_from_axis(points_world: np.ndarray, world_from_camera: np.ndarray) -> np.ndarray:
    """(N, P) in rad, for points (N, P, 3) and poses (N, 4, 4)."""
    points = (points_world - world_from_camera[:, None, :3, 3]) @ world_from_camera[:, :3, :3]
    return np.arctan2(np.linalg.norm(points[..., :2], axis=-1), points[..., 2])


def _at_a_limit(episode: Signals) -> np.ndarray:
    """A camera that has run into its stop does not move, but that is no merit of the policy's."""
    lower, upper = np.array([(joint.lower, joint.upper) for joint in rig_of(episode).joints]).T
    return ((episode.joint_pos < lower + 1e-4) | (episode.joint_pos > upper - 1e-4)).any(
        axis=1
    ) & episode.perturbed


def trial(episode: Signals) -> Trial:
    scored, nothing = episode.timestamp >= SETTLING_S, np.empty(0)
    label, camera = episode.metadata["label"], rig_of(episode).view
    if episode.target < 0:
        return Trial(
            label,
            camera,
            nothing,
            nothing,
            (idle(episode.executed_vel) & ~_at_a_limit(episode))[scored],
        )
    angles = off_axis_rad(episode)[scored]
    error = angles[:, episode.target]
    right = (angles.argmin(axis=1) == episode.target) & (error <= np.radians(ON_TARGET_DEG))
    return Trial(label, camera, error, right if angles.shape[1] > 1 else nothing, nothing)


def _mean(parts: Iterable[np.ndarray]) -> float | None:
    values = np.concatenate(list(parts))
    return float(values.mean()) if values.size else None


def score(trials: list[Trial]) -> Score:
    return Score(
        episodes=len(trials),
        mean_error_px=_mean(t.error_px for t in trials),
        mean_error_deg=_mean(np.degrees(t.error_rad) for t in trials),
        worst_episode_error_px=max(
            (float(t.error_px.mean()) for t in trials if t.error_rad.size), default=None
        ),
        right_person_rate=_mean(t.right_person for t in trials),
        still_rate=_mean(t.still for t in trials),
    )


@dataclass(frozen=True)
class Scorecard:
    policy: str
    engine: str
    overall: Score
    labels: dict[str, Score]

    @classmethod
    def of(cls, trials: list[Trial], policy: str, engine: str) -> "Scorecard":
        by_label = {label: [t for t in trials if t.label == label] for label in LABELS}
        return cls(
            policy, engine, score(trials), {label: score(some) for label, some in by_label.items() if some}
        )

    @property
    def title(self) -> str:
        return f"{self.policy} on {self.engine}"

    def as_json(self) -> dict[str, Any]:
        labels = {label: asdict(each) for label, each in self.labels.items()}
        return {"policy": self.policy, "engine": self.engine, **asdict(self.overall), "labels": labels}

    def rows(self) -> list[dict[str, str]]:
        def shown(figure: float | None, style: str) -> str:
            return "–" if figure is None else format(figure, style)

        return [
            {
                "label": label,
                "episodes": str(s.episodes),
                "error, px": shown(s.mean_error_px, ".2f"),
                "error, deg": shown(s.mean_error_deg, ".2f"),
                "right person": shown(s.right_person_rate, ".1%"),
                "still": shown(s.still_rate, ".1%"),
            }
            for label, s in (self.labels | {"all": self.overall}).items()
        ]
