"""Where a face is at each frame."""

from typing import Literal

import numpy as np

from ocelot.robot.config.model import Model
from ocelot.simulation.following.recipe import MotionKind
from ocelot.simulation.following.world.scene import Vector

_STRAIGHTNESS = 0.93
"""Towards 1, a path runs straight between the bounds and turns sharply; towards 0 it is a sine."""
_WANDER_STEP_S = 1.5


class Motion(Model):
    kind: MotionKind
    start: Vector
    low: Vector
    high: Vector
    direction: Vector
    """A unit vector: the heading at the start."""
    speed_m_s: float
    """The top speed, which the face drops below to turn."""
    seed: int

    def positions(self, length: int, dt: float) -> np.ndarray:
        """(length, 3) aim points, `dt` apart, within `low` and `high`."""
        if self.kind == "static":
            return np.tile(self.start, (length, 1))
        times = np.arange(length) * dt
        travel = self._wander(times, dt) if self.kind == "random_walk" else np.outer(times, self.direction)
        return self._fold(travel * self.speed_m_s, 1e-3 if self.kind == "sinusoidal" else _STRAIGHTNESS)

    def _wander(self, times: np.ndarray, dt: float) -> np.ndarray:
        """Displacement at unit speed under a heading and a climb that change at random, smoothly."""
        knots = np.arange(0, times[-1] + 2 * _WANDER_STEP_S, _WANDER_STEP_S)
        # RandomState's stream is frozen across numpy versions, so a stored scenario keeps its path.
        turns, climbs = np.random.RandomState(self.seed).normal(size=(len(knots), 2)).T
        x, y, _ = self.direction
        heading = np.arctan2(y, x) + np.interp(times, knots, 1.3 * (np.cumsum(turns) - turns[0]))
        climb = np.interp(times, knots, 0.4 * climbs)
        step = np.stack([np.cos(heading) * np.cos(climb), np.sin(heading) * np.cos(climb), np.sin(climb)], 1)
        return (np.cumsum(step, axis=0) - step[0]) * dt

    def _fold(self, travel: np.ndarray, straightness: float) -> np.ndarray:
        """Bend unbounded travel into the bounds with a triangle wave whose tips are rounded."""
        middle, half = np.add(self.high, self.low) / 2, np.subtract(self.high, self.low) / 2
        reach, peak = np.maximum(half, 1e-9), np.arcsin(straightness)
        start = np.arcsin(np.clip(np.sin((self.start - middle) / reach * peak) / straightness, -1, 1))
        phase = start + travel * peak / (straightness * reach)
        return middle + half * np.arcsin(straightness * np.sin(phase)) / peak


class Walk(Model):
    """A walk along an arc around the camera, easing to a stop at each of the bearings."""

    kind: Literal["walk"] = "walk"
    range_m: float
    z_m: float
    times_s: tuple[float, ...]
    bearings_rad: tuple[float, ...]

    def positions(self, length: int, dt: float) -> np.ndarray:
        """(length, 3) aim points, `dt` apart."""
        knots = np.arange(len(self.times_s))
        leg, done = np.divmod(np.interp(np.arange(length) * dt, self.times_s, knots), 1)
        bearing = np.interp(leg + (1 - np.cos(np.pi * done)) / 2, knots, self.bearings_rad)
        x, y = self.range_m * np.cos(bearing), self.range_m * np.sin(bearing)
        return np.stack([x, y, np.full(length, self.z_m)], axis=1)
