"""The shape of a head, as a stack of horizontal slices that can be seen from any side.

Lengths are pixels. The hairline is at y = -50 and the chin at 50; z runs from the ears to the nose.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin.paint import blob, curve, step

CROWN, HAIRLINE, CHIN = -69, -50, 50


@dataclass(frozen=True)
class HeadShape:
    yaw: float
    """Radians towards the picture's right; never negative, as the finished picture may be mirrored."""
    tone: float
    """0 is the lightest skin and 1 the darkest."""
    age: float
    """0 is a young adult and 1 very old."""
    feminine: bool
    width: float
    """Half the head's width, at the cheeks."""
    jaw: float
    eye_x: float
    eye_y: float
    nose_y: float
    nose_width: float
    mouth_y: float
    mouth_width: float
    smile: float

    @classmethod
    def random(cls, rng: Generator, yaw: float, tone: float, feminine: bool) -> "HeadShape":
        width, nod, smile = rng.uniform(36, 42.5), rng.uniform(-2.5, 2.5), rng.random()
        return cls(
            yaw=yaw,
            tone=tone,
            age=rng.random() ** 1.3,
            feminine=feminine,
            width=width,
            jaw=rng.uniform(0.74, 0.9) - 0.04 * feminine,
            eye_x=width * rng.uniform(0.425, 0.47),
            eye_y=-9 + nod,
            nose_y=rng.uniform(11.5, 14.5) + nod * 1.2,
            nose_width=rng.uniform(8, 11.5) - 0.7 * feminine,
            mouth_y=rng.uniform(26, 28.5) + nod * 0.8,
            mouth_width=rng.uniform(12.5, 15.5) + 3 * smile,
            smile=smile,
        )

    def across(self, x: float | np.ndarray, z: float | np.ndarray) -> float | np.ndarray:
        """Where a point of the head falls in the picture."""
        return x * math.cos(self.yaw) + z * math.sin(self.yaw)

    def nearness(self, x: float | np.ndarray, z: float | np.ndarray) -> float | np.ndarray:
        return z * math.cos(self.yaw) - x * math.sin(self.yaw)


@dataclass(frozen=True)
class HeadSurface:
    """What each pixel of a window sees of a head."""

    alpha: np.ndarray
    depth: np.ndarray
    x: np.ndarray
    """The horizontal position on the head's surface. The back of the head has large values."""
    z: np.ndarray
    box: tuple[float, float, float, float]


def _relief(head: HeadShape, rng: Generator, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How far the features stand out of the bare skull."""
    side, eye, nose, mouth = np.abs(x), y - head.eye_y, y - head.nose_y, y - head.mouth_y
    reach = rng.uniform(9, 13)
    knots = [head.eye_y - 9, head.eye_y - 2, head.nose_y - 4, head.nose_y - 1, head.nose_y + 3]
    ridge = curve(y, knots, [0, 1, reach, reach, 0], 1.2)
    spread = curve(y, knots, [5, 4.2, head.nose_width * 0.66, head.nose_width * 0.7, 5])
    fold = side - head.nose_width - 2 - (head.mouth_width - head.nose_width + 2) * np.tanh((nose + 2) / 13)
    return (
        ridge * blob(x, y * 0, spread, 1)
        + 3.2 * blob(side - head.nose_width + 2.5, nose + 1.5, 3, 3.4)
        - rng.uniform(3.5, 6.5) * blob(side - head.eye_x + 1, eye + 0.5, 11, 7.5)
        + 2.6 * blob(side - head.eye_x, eye, 7, 4.2)
        + (0.8 if head.feminine else 2) * blob(side - 14, eye + 10, 16, 4.5)
        + (rng.uniform(1.5, 3) + 2.4 * head.smile) * blob(side - 23, eye - 18, 11, 10)
        + 2.6 * blob(x, mouth + 1, 16, 10)
        + 1.5 * blob(x, mouth + 2.8, 11, 2.2)
        + 2.2 * blob(x, mouth - 3.8, 9.5, 2.8)
        - 1.4 * blob(x, mouth - 10, 11, 3)
        + rng.uniform(1.5, 4) * blob(x, y - 43, 12, 6)
        - (0.2 + 0.9 * head.smile + 0.9 * head.age) * blob(fold, nose - 7, 2.4, 11)
    )


def look(head: HeadShape, rng: Generator, x: np.ndarray, y: np.ndarray) -> HeadSurface:
    """Turns each slice by the yaw and keeps the part of its outline that faces the camera."""
    dome = np.sqrt((1 - ((y + 24).clip(None, 0) / (CROWN + 24)) ** 2).clip(1e-4))
    chin = np.sqrt((1 - ((y - 30).clip(0) / (CHIN + 0.5 - 30)) ** 2).clip(1e-4))
    half_width = (
        head.width
        * dome
        * chin
        * curve(y, [-24, 2, 16, 30, 50], [0.99, 1.01, 0.96, head.jaw + 0.05, 0.52], 5)
    )
    front = curve(y, [-24, 0, 28, 44, 52], [48, 47, 47, 43, 38])
    back = curve(y, [-24, 0, 18, 32, 42, 52], [-54, -50, -32, -8, 6, 26])
    angle = np.linspace(-1.9, 1.9, 170, dtype=np.float32)[None] - head.yaw
    ahead = np.cos(angle)
    own_x = half_width * np.sin(angle)
    own_z = (front + back) / 2 + (front - back) / 2 * dome * np.sign(ahead) * np.abs(ahead) ** 0.85
    own_z += _relief(head, rng, own_x, y) * step(ahead - 0.15, 0.3)

    # Going round from the near edge, a point is hidden unless it lies further right than all before it.
    seen = np.asarray(head.across(own_x, own_z))
    left = seen.min(axis=1, keepdims=True)
    seen = np.where(np.arange(seen.shape[1]) < seen.argmin(axis=1)[:, None], left, seen)
    seen = np.maximum.accumulate(seen, axis=1)
    right = seen[:, -1:]
    rows = 1000.0 * np.arange(len(y))[:, None]
    places = np.interp(x.clip(left + 0.01, right - 0.01) + rows, (seen + rows).ravel(), np.arange(seen.size))
    index, rest = places.astype(int), (places % 1).astype(np.float32)
    hit_x, hit_z, hit_ahead = (
        field.take(index) * (1 - rest) + field.take(index + 1, mode="clip") * rest
        for field in (own_x, own_z, ahead + 0 * y)
    )
    alpha = step(np.minimum(x - left, right - x), 1.5) * step(CHIN - y) * step(y - CROWN)
    far_cheek = float(right[np.abs(y - 5) < 12].mean())
    box = (float(head.across(-head.width, 4)), HAIRLINE, far_cheek, CHIN)
    return HeadSurface(
        alpha, np.asarray(head.nearness(hit_x, hit_z)), np.where(hit_ahead > 0, hit_x, 60), hit_z, box
    )
