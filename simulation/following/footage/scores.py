"""How a policy did on footage: each trial's result, and the tables that sum them up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np

from ocelot.robot.rig import Rig
from ocelot.simulation.following.footage.library import Clip
from ocelot.simulation.following.footage.trials import FootageTrial, TrialKind
from ocelot.simulation.following.scoring import angles_from_axis

WITHIN_DEG = 4.0
WINNING_SHARE = 0.8
"""The share of scored frames that must be on target. For a still, only the last frame is scored."""


@dataclass(frozen=True)
class TrialResult:
    trial: FootageTrial
    rig: Rig
    joint_pos: np.ndarray
    executed: np.ndarray
    """Both (N, 2)."""

    @cached_property
    def _to_faces_deg(self) -> np.ndarray:
        """(N, F): each face's angle from the optical axis."""
        faces = self.trial.plane.centres(self.trial.boxes, self.rig)
        return np.degrees(angles_from_axis(faces, self.rig.world_from_camera(self.joint_pos)))

    @cached_property
    def error_deg(self) -> np.ndarray:
        """The error in each scored frame: the angle to the target, or to the starting direction if none."""
        if self.trial.target >= 0:
            return self._to_faces_deg[self.trial.scored, self.trial.target]
        poses = self.rig.world_from_camera(self.joint_pos)
        began = poses[0, :3, 3] + poses[0, :3, 2]
        return np.degrees(angles_from_axis(began[None, None], poses[self.trial.scored])[:, 0])

    @property
    def won(self) -> bool:
        return bool((self.error_deg <= WITHIN_DEG).mean() >= WINNING_SHARE)

    @cached_property
    def looked_at(self) -> np.ndarray:
        """The centred person in each scored frame, numbered from 1 on the left, or 0 for nobody."""
        angles = self._to_faces_deg[self.trial.scored]
        return np.insert(angles, 0, WITHIN_DEG, axis=1).argmin(axis=1)

    def as_json(self) -> dict[str, Any]:
        trial = self.trial
        told = {
            "file": trial.item.name,
            "source": trial.item.kind,
            "from_s": trial.from_s,
            "kind": trial.kind,
            "command": trial.command,
            "people": trial.boxes.shape[1],
            "start_deg": np.degrees(self.joint_pos[0]).tolist(),
            "end_deg": np.degrees(self.joint_pos[-1]).tolist(),
            **pick([self]),
        }
        if trial.kind == "own_command":
            return told
        return told | {"target": trial.target + 1 or None, "won": self.won, **_frame_figures([self])}


def pick(results: Sequence[TrialResult]) -> dict[str, Any]:
    """Return the person most often centred in these trials of one stretch, and each person's share."""
    looked_at = np.concatenate([result.looked_at for result in results])
    shares = np.bincount(looked_at, minlength=results[0].trial.boxes.shape[1] + 1)[1:] / len(looked_at)
    best = np.flatnonzero((shares > 0) & (shares == shares.max(initial=0)))
    return {"picked": int(best[0]) + 1 if len(best) == 1 else None, "shares": shares.tolist()}


def _frame_figures(results: Sequence[TrialResult]) -> dict[str, Any]:
    error_deg = np.concatenate([result.error_deg for result in results])
    return {
        "frames": len(error_deg),
        "within_rate": float((error_deg <= WITHIN_DEG).mean()),
        "mean_error_deg": float(error_deg.mean()),
    }


def _by_kind(results: Sequence[TrialResult]) -> dict[str, dict[str, Any]]:
    figures = {}
    for kind in get_args(TrialKind):
        if some := [result for result in results if result.trial.kind == kind]:
            won = sum(result.won for result in some)
            figures[kind] = {"trials": len(some), "won": won, "success_rate": won / len(some)}
            figures[kind] |= _frame_figures(some)
    return figures


@dataclass(frozen=True)
class FootageScores:
    policy: str
    library: str
    results: Sequence[TrialResult]
    left_out: Sequence[tuple[str, str]]
    """The name of each still or clip that gave no trial, with the reason."""

    @property
    def stills(self) -> dict[str, dict[str, Any]]:
        """By kind of trial: `trials`, `won`, `success_rate`, `frames`, `within_rate` and `mean_error_deg`."""
        return _by_kind([result for result in self.results if result.trial.item.kind == "still"])

    @property
    def clips(self) -> dict[str, dict[str, Any]]:
        """The same for all the clips together."""
        return _by_kind([result for result in self.results if result.trial.item.kind == "clip"])

    @property
    def each_clip(self) -> list[tuple[str, dict[str, dict[str, Any]]]]:
        by_clip: dict[Clip, list[TrialResult]] = {}
        for result in self.results:
            if isinstance(result.trial.item, Clip):
                by_clip.setdefault(result.trial.item, []).append(result)
        return [(clip.name, _by_kind(some)) for clip, some in by_clip.items()]

    @property
    def picks(self) -> list[dict[str, Any]]:
        """For a custom command, the person whom the camera settled on in each still and stretch of a clip."""
        by_stretch: dict[tuple[str, str, float], list[TrialResult]] = {}
        for result in self.results:
            trial = result.trial
            by_stretch.setdefault((trial.item.id, trial.item.name, trial.from_s), []).append(result)
        return [
            {"file": name, "source": some[0].trial.item.kind, "from_s": from_s, **pick(some)}
            for (_, name, from_s), some in by_stretch.items()
        ]

    @property
    def _own_command(self) -> str | None:
        trial = self.results[0].trial
        return trial.command if trial.kind == "own_command" else None

    @property
    def title(self) -> str:
        told = f', told "{self._own_command}"' if self._own_command else ""
        return f"{self.policy} on {self.library} at {self.results[0].rig.rate_hz} Hz{told}"

    def as_json(self) -> dict[str, Any]:
        if self._own_command:
            summary: dict[str, Any] = {"command": self._own_command, "picks": self.picks}
        else:
            each_clip = [{"file": name, **kinds} for name, kinds in self.each_clip]
            summary = {"stills": self.stills, "clips": self.clips, "each_clip": each_clip}
        return {
            "policy": self.policy,
            "footage": self.library,
            "labels": "model-labelled",
            "rate_hz": self.results[0].rig.rate_hz,
            **summary,
            "left_out": [{"file": name, "reason": reason} for name, reason in self.left_out],
            "trials": [result.as_json() for result in self.results],
        }

    def rows(self) -> list[dict[str, str]]:
        if self._own_command:
            return list(map(_pick_row, self.picks))
        return [
            {
                "footage": name,
                "trial": kind.replace("_", " "),
                "success": f"{figures['success_rate']:.1%}",
                "won": f"{figures['won']} of {figures['trials']}",
                f"frames within {WITHIN_DEG:g}°": "–"
                if name == "stills"
                else f"{figures['within_rate']:.1%}",
                "error, deg": f"{figures['mean_error_deg']:.2f}",
            }
            for name, kinds in [("stills", self.stills), ("clips", self.clips), *self.each_clip]
            for kind, figures in kinds.items()
        ]


def _pick_row(picked: dict[str, Any]) -> dict[str, str]:
    shares, person = picked["shares"], picked["picked"]
    return {
        "footage": picked["file"] + (f" from {picked['from_s']:.1f} s" if picked["source"] == "clip" else ""),
        "picked, from the left": f"{person} of {len(shares)}"
        if person
        else "a tie"
        if any(shares)
        else "nobody",
        "frames on each person": "  ".join(f"{share:.0%}" for share in shares),
    }
