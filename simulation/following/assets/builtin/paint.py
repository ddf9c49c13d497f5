"""Noise, colours and a canvas that lights height fields. Colours are linear, channels first."""

import colorsys
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

Field = np.ndarray | float
_TILE = 256


def linear(*srgb: float) -> np.ndarray:
    """A colour of shape (3, 1, 1) from sRGB values of 0 to 255."""
    return (np.array(srgb, np.float32).reshape(3, 1, 1) / 255) ** 2.2


def dye(rng: Generator, low: float = 0.12, high: float = 0.95) -> np.ndarray:
    """A random colour for a manufactured object: drab or vivid, equally often."""
    saturation = rng.uniform(0, 0.25) if rng.random() < 0.45 else rng.uniform(0.3, 0.9)
    hue = rng.normal(rng.choice([0.0, 0.08, 0.6, rng.random()]), 0.04) % 1
    return linear(*colorsys.hsv_to_rgb(hue, saturation, 255 * rng.uniform(low, high)))


def ramp(colours: list[tuple[int, int, int]], at: float) -> np.ndarray:
    stops = np.linspace(0, 1, len(colours))
    return linear(*(float(np.interp(at, stops, channel)) for channel in zip(*colours, strict=True)))


def step(value: np.ndarray, width: float = 1.0) -> np.ndarray:
    """0 where `value` is negative and 1 where it is positive, with a slope of that width between."""
    return (value * (1 / width) + 0.5).clip(0, 1)


def blob(x: np.ndarray, y: np.ndarray, width: Field, height: Field) -> np.ndarray:
    """A Gaussian centred on the origin. It is clamped to avoid subnormal floats, which are slow."""
    return np.exp(np.maximum(-((x / width) ** 2) - (y / height) ** 2, -20))


def mix(under: Field, over: Field, share: Field) -> np.ndarray:
    return np.asarray(under + (over - under) * share)


def curve(at: np.ndarray, knots: list[float], values: list[float], soften: float = 3.0) -> np.ndarray:
    """A smooth line near the knots, for a column of heights."""
    line = np.interp(at, knots, values).astype(np.float32)
    return cv2.GaussianBlur(line, (1, 0), 1, sigmaY=soften, borderType=cv2.BORDER_REPLICATE)


@cache
def _tile() -> np.ndarray:
    white = np.random.default_rng(0).standard_normal((_TILE, _TILE), np.float32)
    smooth = cv2.GaussianBlur(np.pad(white, 8, "wrap"), (0, 0), 1.6)[8:-8, 8:-8]
    return smooth / smooth.std()


def noise(rng: Generator, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Smooth noise of unit variance whose lumps are about one unit of u and v wide."""
    maps = np.broadcast_arrays(u * 4 + rng.uniform(0, _TILE), v * 4 + rng.uniform(0, _TILE))
    across, down = (np.ascontiguousarray(m, np.float32) % _TILE for m in maps)
    return cv2.remap(_tile(), across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def fabric(rng: Generator, x: np.ndarray, y: np.ndarray, plain: float = 0.45) -> np.ndarray:
    """Cloth: plain, striped, checked or printed."""
    ground, size = dye(rng), rng.uniform(3, 9)
    if rng.random() < plain:
        return ground * (1 + rng.uniform(0.02, 0.14) * noise(rng, x / 2, y / 2))
    match rng.integers(4):
        case 0:
            share = step(np.sin((x + 0 * y if rng.random() < 0.5 else y + 0 * x) * 4 / size), 0.8)
        case 1:
            share = (step(np.sin(x * 2.4 / size)) + step(np.sin(y * 2.4 / size))) / 2
        case _:
            ground = mix(ground, dye(rng), step(noise(rng, x / size / 2, y / size / 2) - 0.5, 0.5))
            share = step(noise(rng, x / size, y / size) - 0.7, 0.5)
    return mix(ground, dye(rng), share)


class Canvas:
    """Layers painted from back to front under one lamp. x runs right, y down, depth towards the viewer."""

    def __init__(self, rng: Generator, left: int, top: int, right: int, bottom: int) -> None:
        self.left, self.top = left, top
        self.x = np.arange(left, right, dtype=np.float32)[None] + 0.5
        self.y = np.arange(top, bottom, dtype=np.float32)[:, None] + 0.5
        self.shape = (bottom - top, right - left)
        self.colour = np.zeros((3, *self.shape), np.float32)
        self.alpha = np.zeros(self.shape, np.float32)
        self.depth = np.full(self.shape, -40, np.float32)
        lamp = np.array([rng.uniform(-0.85, 0.85), rng.uniform(-0.85, -0.2), 1])
        self.lamp = (lamp / np.linalg.norm(lamp)).tolist()
        self.key = rng.uniform(0.62, 0.92)

    def window(self, left: float, top: float, right: float, bottom: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the x and y coordinates of a part of the canvas. Smaller windows are faster to paint."""
        return (
            self.x[:, max(0, int(left) - self.left) : int(right) - self.left],
            self.y[max(0, int(top) - self.top) : int(bottom) - self.top],
        )

    def stroke(self, points: np.ndarray, width: int = 0) -> np.ndarray:
        """The mask of a line through (N, 2) points, or with no width of the polygon that they bound."""
        mask = np.zeros(self.shape, np.uint8)
        fixed = np.round((np.asarray(points) - (self.left + 0.5, self.top + 0.5)) * 16).astype(np.int32)
        if width:
            cv2.polylines(mask, [fixed], False, (255,), width, cv2.LINE_AA, 4)
        else:
            cv2.fillPoly(mask, [fixed], (255,), cv2.LINE_AA, 4)
        return mask * np.float32(1 / 255)

    def add(
        self,
        alpha: np.ndarray,
        depth: Field,
        albedo: np.ndarray,
        gloss: Field = 0.0,
        at: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        """Lights a layer by the slope of its depth and lays it on top. `at` is its window."""
        x, y, width, height = cv2.boundingRect((alpha > 0).view(np.uint8))
        if not width:
            return
        crop = np.s_[..., y : y + height, x : x + width]
        depth, gloss = (np.broadcast_to(np.float32(field), alpha.shape)[crop] for field in (depth, gloss))
        albedo, alpha = np.broadcast_to(albedo, (3, *alpha.shape))[crop], alpha[crop]
        nx, ny = (
            cv2.Sobel(np.ascontiguousarray(depth), -1, *order, scale=-1 / 8, borderType=cv2.BORDER_REPLICATE)
            for order in ((1, 0), (0, 1))
        )
        nz = 1 / np.sqrt(1 + nx * nx + ny * ny)
        lx, ly, lz = self.lamp
        facing = (nx * lx + ny * ly + lz) * nz
        light = self.key * (facing * 1.05 + 0.05).clip(0) + (1 - self.key) * (0.55 + (0.5 - 0.4 * ny) * nz)
        sheen = ((facing + nz) * (2 + 2 * lz) ** -0.5).clip(0.5)
        sheen = gloss * (0.35 * sheen**8 + sheen**36)
        if at is not None:
            x, y = x + int(at[0][0, 0] - 0.5) - self.left, y + int(at[1][0, 0] - 0.5) - self.top
        place = np.s_[..., y : y + height, x : x + width]
        for plane, layer in (self.colour, albedo * light + sheen), (self.alpha, 1), (self.depth, depth):
            plane[place] += (layer - plane[place]) * alpha

    def finish(self, rng: Generator) -> np.ndarray:
        """Adds shadows and a camera's colour cast. Returns premultiplied sRGB and alpha, uint8 (H, W, 4)."""
        depth = self.depth
        hollow = (cv2.blur(cv2.blur(depth, (13, 13)), (13, 13)) - depth).clip(0, 14) / 14
        shadow = np.zeros_like(depth)
        lx, ly, lz = self.lamp
        for rise in 4, 8, 14, 22, 32:
            towards_lamp = np.roll(depth, (-round(ly / lz * rise), -round(lx / lz * rise)), (0, 1))
            shadow = np.maximum(shadow, (towards_lamp - depth - rise).clip(0, 4))
        shade = (1 - 0.55 * hollow) * (1 - self.key * 0.16 * cv2.GaussianBlur(shadow, (0, 0), 2))
        warmth = rng.normal(0, 0.06)
        cast = np.array([1 + warmth, 1, 1 - 1.4 * warmth], "f4").reshape(3, 1, 1) * rng.uniform(1.05, 1.4)
        lit = (self.colour * (shade / np.maximum(self.alpha, 1e-3)) * cast).clip(1e-5, 1.4)
        srgb = (lit * (1 - 0.17 * lit)) ** (1 / 2.2) * self.alpha
        return cv2.convertScaleAbs(cv2.merge([*srgb, self.alpha]).astype(np.float32), alpha=255)
