"""The skin and the features on it: eyes, brows, mouth, beard, ears and glasses."""

import math

import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin.head import HeadShape, HeadSurface
from ocelot.simulation.following.assets.builtin.paint import Canvas, blob, dye, linear, mix, noise, ramp, step

SKIN = [(236, 194, 174), (224, 172, 140), (202, 146, 110), (170, 114, 79), (130, 84, 59), (88, 58, 46)]
_BLOOD = linear(250, 196, 200)
_SHADE = linear(165, 140, 135)
_BLACK = linear(20, 15, 14)


def skin_colour(head: HeadShape, rng: Generator) -> np.ndarray:
    return ramp(SKIN, head.tone) * linear(255, *rng.normal((254, 254), (3, 5)))


def _complexion(
    head: HeadShape, rng: Generator, x: np.ndarray, y: np.ndarray, skin: np.ndarray
) -> np.ndarray:
    side, eye, nose = np.abs(x), y - head.eye_y, y - head.nose_y
    flush = blob(side - 23, eye - 18, 11, 9) + 0.8 * blob(x, nose + 3, 8, 7)
    flush = flush * rng.uniform(0.15, 0.7) + 0.1 * noise(rng, x / 9, y / 9)
    lines = blob(x, eye + 26, 24, 9) * np.sin(y * 1.15 + x * x * 0.003).clip(0)
    bags = blob(side - head.eye_x, eye - 7 + 0.03 * (side - head.eye_x) ** 2, 8, 1.6)
    shade = (
        rng.uniform(0.6, 1.05) * blob(side - head.eye_x + 1, eye + 1.2, 11.5, 6.2)
        + head.age * (0.3 * lines + 0.4 * bags)
        + 0.55 * blob(x, nose - 2, head.nose_width, 2.4)
        + 0.3 * blob(side - head.nose_width - 0.5, nose + 1, 1.4, 3.5)
        + 0.3 * blob(x, y - head.mouth_y - 9, 9, 2.5)
        + 0.7 * step(y - 48, 6)
    )
    nostrils = blob(side - head.nose_width * 0.52, nose - 0.8, 2.7, 1.4)
    # Light that scatters in the skin makes the brow, the bridge and the cheekbones glow.
    glow = blob(x, eye + 21, 20, 9) + blob(x, eye - 6, 4.5, 14) + blob(side - 20, eye - 14, 10, 6)
    skin = skin * (0.86 + (0.2 + 0.75 * head.tone**2) * glow)
    albedo = skin * mix(1, _BLOOD, flush) * mix(1, _SHADE, shade.clip(0, 1.1))
    return albedo * (1 - 0.85 * nostrils)


def _eyes(
    head: HeadShape, rng: Generator, x: np.ndarray, y: np.ndarray, albedo: np.ndarray, hair: np.ndarray
) -> np.ndarray:
    out = np.abs(x) - head.eye_x
    up = head.eye_y - y - out * rng.uniform(-0.03, 0.12)
    half, opening = rng.uniform(7, 8.3), rng.uniform(2.9, 4.1) - 0.6 * head.smile - 0.4 * head.age
    almond = (1 - (out / half) ** 2).clip(-3)
    inside = step(opening * almond - up) * step(up + 0.62 * opening * almond)
    gaze = x - np.sign(x) * head.eye_x + rng.normal(2.2 * math.sin(head.yaw), 0.6)
    radius = np.hypot(gaze, up - 0.6)
    pale = rng.random() < 0.5 - head.tone
    iris = (
        linear(*rng.uniform((70, 90, 80), (100, 115, 135)))
        if pale
        else linear(58, 36, 25) * rng.uniform(0.3, 1.3)
    )
    white = linear(205, 192, 184) * (0.85 - 0.55 * head.tone) * (0.45 + 0.55 * almond.clip(0))
    ball = mix(white, iris * step(radius - 1.5), step(4 - radius)) + 0.4 * blob(gaze - 1, up - 1.3, 0.7, 0.7)
    albedo = mix(albedo, ball, inside)
    lashes = blob(up - opening * almond, out - 0.7, rng.uniform(0.9, 1.3) + 0.5 * head.feminine, half * 2.5)
    albedo = mix(albedo, _BLACK, 0.95 * lashes * step(half + 1 - np.abs(out), 2))
    crease = blob(up - opening * almond * 0.8 - 3.2, out, 0.9, half) + blob(
        up + opening * almond * 0.7, out, 0.8, half
    )
    arch = up - rng.uniform(8.5, 11.5) + rng.uniform(0.008, 0.028) * (out - 2) ** 2
    thickness = (rng.uniform(1.7, 3) - 0.6 * head.feminine) * (1 - out / 24).clip(0.3, 1.3)
    brow = step(thickness - np.abs(arch), 2.2) * step(11.5 - np.abs(out), 4)
    brow *= (rng.uniform(0.75, 1) + 0.1 * noise(rng, x / 2, y / 1.5)).clip(0, 1)
    return mix(albedo * (1 - 0.35 * crease), np.minimum(hair * 0.55, albedo * 0.3), brow)


def _mouth(
    head: HeadShape, rng: Generator, x: np.ndarray, y: np.ndarray, albedo: np.ndarray, skin: np.ndarray
) -> np.ndarray:
    along = (x / head.mouth_width).clip(-2, 2)
    bow = 1 - along**2
    down = y - head.mouth_y + (4.2 * head.smile - 0.7) * along**2 + rng.normal(0, 0.4) * along
    gap = max(0, head.smile - 0.45) * 10 * bow
    full = rng.uniform(3, 5.6) * np.sqrt(bow.clip(0))
    upper = 0.75 * full * (1 - 0.25 * blob(x, y * 0, 2.2, 1))
    lips = step(down + upper + 0.2 * gap, 1.6) * step(full + 0.8 * gap - down, 1.8) * step(bow, 0.2)
    colour = skin * linear(226, 176 + 22 * head.tone, 188 + 30 * head.tone)
    if head.feminine and rng.random() < 0.35:
        colour = mix(colour, linear(170, 45, 60) * (1 - 0.6 * head.tone), rng.uniform(0.3, 0.9))
    albedo = mix(albedo, colour * (0.72 + 0.28 * step(down)), lips)
    parting = step(0.5 * gap + 0.75 - np.abs(down - 0.3 * gap), 1.3) * step(bow + 0.12, 0.25)
    albedo = mix(albedo, skin * linear(105, 66, 70), 0.9 * parting)
    teeth = step(0.42 * gap - 0.55 - np.abs(down - 0.22 * gap)) * bow.clip(0)
    return mix(albedo, linear(226, 216, 200) * (1 - 0.3 * head.tone), teeth)


def _whiskers(head: HeadShape, rng: Generator, view: HeadSurface, y: np.ndarray) -> np.ndarray:
    side = np.abs(view.x)
    cheek_line = head.mouth_y - rng.uniform(2, 8) - (side - 17).clip(0, 22) ** 2 * 0.04
    ragged = y + 1.5 * noise(rng, (view.x + view.z) / 2, y / 4)
    jaw = step(ragged - cheek_line, 7) * step(view.z + 6, 8)
    moustache = blob(view.x, y - head.mouth_y + 6.5 - 0.014 * side**2, head.mouth_width * 1.4, 4.2)
    return np.maximum(jaw * (1 - 0.6 * blob(view.x, y - head.mouth_y - 4, 12, 5)), step(moustache - 0.4, 0.4))


def draw_ear(canvas: Canvas, head: HeadShape, side: int, skin: np.ndarray) -> None:
    centre = float(head.across(side * (head.width + 1), -6))
    x, y = at = canvas.window(centre - 14, -18, centre + 14, 22)
    u, v = (x - centre - side * (2 - y) * 0.12) / (5 + 3.5 * math.sin(head.yaw)), (y - 2) / 14
    radius = np.hypot(u, v)
    hollow = blob(u, v - 0.1, 0.5, 0.4) + 0.5 * blob(radius - 0.65, v + 0.5, 0.14, 0.8)
    depth = head.nearness(side * head.width, 0) + 4 * (1 - radius**4).clip(0) - 3 * hollow
    canvas.add(step(1 - radius, 0.15), depth, skin * np.sqrt(_BLOOD) * mix(0.9, _SHADE, hollow), at=at)


def draw_face(
    canvas: Canvas,
    head: HeadShape,
    rng: Generator,
    view: HeadSurface,
    at: tuple[np.ndarray, np.ndarray],
    skin: np.ndarray,
    hair: np.ndarray,
    beard: float,
) -> None:
    """`beard` is 0 for a shaven face, 1 for a full beard, and between for stubble."""
    x, y = view.x, at[1]
    pores = noise(rng, at[0] / 2.5, y / 2.5)
    albedo = _complexion(head, rng, x, y, skin) * (1 + (0.015 + 0.025 * head.age) * pores)
    gloss = (
        rng.uniform(0.07, 0.13)
        * (1 + 0.1 * pores)
        * (1 - blob(np.abs(x) - head.eye_x, y - head.eye_y + 3, 14, 9))
    )
    if beard:
        cover = beard * _whiskers(head, rng, view, y)
        bristles = hair * 0.7 * np.exp(0.45 * noise(rng, at[0] / 1.8, y / 3.5))
        albedo, gloss = mix(albedo, bristles, cover * 0.97), gloss * (1 - cover)
    albedo = _mouth(head, rng, x, y, _eyes(head, rng, x, y, albedo, hair), skin)
    canvas.add(view.alpha, view.depth + 0.045 * (0.4 + head.age) * pores, albedo, gloss, at)
    if beard == 1:
        centre, length = float(head.across(0, 33)), rng.uniform(13, 26)
        x, y = at = canvas.window(centre - 40, 30, centre + 40, 75)
        strands = noise(rng, x / 1.8, y / 4)
        inside = (
            1 - ((x - centre) / (head.width * 0.68 - 7 * math.sin(head.yaw))) ** 2 - ((y - 40) / length) ** 2
        )
        depth = head.nearness(0, 30) + 16 * np.sqrt(inside.clip(0))
        alpha = step(inside + 0.08 * strands, 0.25) * step(y - 41, 8)
        canvas.add(alpha, depth, hair * 0.6 * np.exp(0.45 * strands), at=at)


def draw_glasses(canvas: Canvas, head: HeadShape, rng: Generator) -> None:
    """Bold frames only: a command may name them when the face is a few pixels wide."""
    turn = np.linspace(0, 2 * np.pi, 33)
    square, half_height = rng.uniform(0.45, 1), rng.uniform(8, 11)
    ring_x, ring_y = (np.sign(wave) * np.abs(wave) ** square for wave in (np.cos(turn), np.sin(turn)))
    half_width = head.eye_x - 4

    def seen(x: np.ndarray, y: np.ndarray, z: np.ndarray | None = None) -> np.ndarray:
        return np.stack([head.across(x, 55 - 0.009 * x**2 if z is None else z), head.eye_y + y], axis=1)

    sides = (-1, 1) if head.yaw < 1 else (-1,)
    rings = [
        seen(side * (head.eye_x + 0.5) + ring_x * half_width, 1 + ring_y * half_height) for side in sides
    ]
    bars = [seen(np.array([-4, 0, 4]), np.array([-2, -3.5, -2]))]
    for side in sides if head.yaw < 0.2 else (-1,):
        reach = side * np.array([head.eye_x + half_width, head.width, head.width + 1])
        bars.append(seen(reach, np.array([-3, -3.5, -2]), np.array([46, 40, 0])))
    dark = rng.random() < 0.12
    lens = np.max([canvas.stroke(ring) for ring in rings], axis=0)
    tint = linear(24, 22, 26) if dark else linear(120, 128, 140) * (1 - 0.7 * head.tone)
    canvas.add(lens * (0.93 if dark else 0.14), canvas.depth.copy(), tint)
    frame = np.max([canvas.stroke(line, 2) for line in rings + bars], axis=0)
    colour = dye(rng, 0.6, 0.85) if rng.random() < head.tone - 0.55 else dye(rng, 0.04, 0.2)
    canvas.add(frame, canvas.depth + 3, colour, 0.02)
