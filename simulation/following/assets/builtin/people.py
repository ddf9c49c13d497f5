"""Chooses the built-in people's traits, and draws each from head to chest."""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin import face, headwear
from ocelot.simulation.following.assets.builtin.head import CHIN, CROWN, HeadShape, look
from ocelot.simulation.following.assets.builtin.paint import (
    Canvas,
    blob,
    curve,
    dye,
    fabric,
    linear,
    mix,
    noise,
    step,
)
from ocelot.simulation.following.assets.library import Split

_YAW_DEG = {"frontal": (0, 10), "three-quarter": (22, 45), "profile": (65, 85)}


@dataclass(frozen=True)
class PersonTraits:
    split: Split
    pose: str
    tone: float
    hat: bool
    glasses: bool
    beard: bool


def cast(rng: Generator) -> list[PersonTraits]:
    """Return 330 people, with poses and attributes balanced across splits and skin tones."""
    poses = ["frontal"] * 6 + ["three-quarter"] * 3 + ["profile"] * 2
    size, people = len(poses), []
    splits: list[Split] = ["train", "val", "test"]
    for split, third in itertools.product(splits + splits[:1] * 7, range(3)):
        tones = (third + (rng.permutation(size) + rng.uniform(0.05, 0.95, size)) / size) / 3
        hats, glasses, beards = ((rng.permutation(size) < 3).tolist() for _ in range(3))
        people += [
            PersonTraits(split, *facts)
            for facts in zip(poses, tones.tolist(), hats, glasses, beards, strict=True)
        ]
    return people


def _draw_body(canvas: Canvas, head: HeadShape, rng: Generator, skin: np.ndarray) -> None:
    x, y = at = canvas.window(-120, 10, 120, 150)
    x = x + 10 * math.sin(head.yaw)
    neck = head.width * (0.64 if head.feminine else 0.75)
    span = rng.uniform(88, 106) * (0.9 if head.feminine else 1) * (1 - 0.38 * math.sin(head.yaw) ** 2)
    nape = rng.uniform(38, 54)
    level = y + rng.normal(0, 0.05) * x
    widths = [neck, neck + 12, span * 0.82, span * 0.95, span * 1.03]
    half = curve(y, [nape, nape + 11, nape + 26, nape + 40, 150], widths, 3.5)
    round_ = np.sqrt((1 - (x / half) ** 2).clip(0))
    shoulder = 22 * np.tanh((y - nape - 14 - 0.0016 * x**2) / 34)
    depth = 20 * round_ + shoulder.clip(-6) - 4
    hem = rng.uniform(112, 140) - rng.uniform(0, 0.0025) * x**2
    body = step(half - np.abs(x), 1.5 + 1.5 * blob(x * 0, y - nape - 18, 1, 12)) * step(hem - level, 2)
    front = np.abs(x - 24 * math.sin(head.yaw))
    under_jaw = mix(0.8, linear(150, 128, 122), blob(front - 10 * math.sin(head.yaw), y - 48, 42, 17))
    canvas.add(body, depth, skin * under_jaw * (1 + 0.03 * noise(rng, x / 5, y / 9)), 0.02, at)

    scoop = rng.uniform(14, 52 if head.feminine else 28)
    neckline = level - nape - 2 - scoop * (1 - (front / (neck + scoop * 0.25)) ** rng.uniform(1, 3)).clip(0)
    folds = noise(rng, (x + 0.004 * x * y) / 20, y / 55) + 0.4 * noise(
        rng, (front + y) / 12, (front - y) / 40
    )
    cloth = fabric(rng, x + 1.5 * folds, level + 0.002 * x**2)
    armpit = blob(np.abs(x) - span * 0.68, y - 145, 3, 36)
    depth = depth + 2 + 1.5 * folds - 7 * armpit
    canvas.add(body * step(neckline), depth, cloth * (1 - 0.25 * step(3.5 - neckline)), at=at)
    style = rng.random()
    if style < 0.3:  # an open jacket
        lapel = front - neck - 4 + (y - nape) * rng.uniform(0.1, 0.35)
        seam = 1 - 0.5 * blob(lapel - 15, y * 0, 1.3, 1)
        canvas.add(body * step(lapel) * step(y - nape), depth + 5, fabric(rng, x, y, 0.85) * seam, at=at)
    elif style < 0.5:  # a shirt's collar
        collar = (
            step(neckline + 3) * step(15 - neckline) * step(neck + 13 - front) * step(front - 0.5 * neckline)
        )
        canvas.add(body * collar, depth + 6, dye(rng, 0.5), at=at)


def draw(person: PersonTraits, rng: Generator) -> tuple[np.ndarray, np.ndarray, dict[str, bool]]:
    """Return the premultiplied picture, the face's box in it, and the attributes that are unambiguous."""
    feminine = not person.beard and rng.random() < 0.66
    head = HeadShape.random(rng, math.radians(rng.uniform(*_YAW_DEG[person.pose])), person.tone, feminine)
    canvas = Canvas(rng, -120, -114, 120, 142)
    skin, hair = face.skin_colour(head, rng), headwear.hair_colour(head, rng)
    if person.beard and 0.4 < hair.sum() / skin.sum() < 1.8:
        hair = hair * 0.25  # or the beard would not show against the skin
    scarf = feminine and not person.hat and rng.random() < 0.17
    stubble = not feminine and not person.beard and rng.random() < 0.3
    cover = (
        headwear.headscarf(canvas, head, rng) if scarf else headwear.hair(canvas, head, rng, hair, person.hat)
    )

    cover.draw_behind(canvas)
    _draw_body(canvas, head, rng, skin)
    if head.yaw < 0.2:
        face.draw_ear(canvas, head, 1, skin)
        face.draw_ear(canvas, head, -1, skin)
    at = canvas.window(-64, -48 if person.hat else CROWN - 1, 68, CHIN + 2)
    view = look(head, rng, *at)
    face.draw_face(canvas, head, rng, view, at, skin, hair, 0.4 if stubble else float(person.beard))
    if head.yaw >= 0.2:
        face.draw_ear(canvas, head, -1, skin)
    cover.draw_in_front(canvas)
    if person.glasses:
        face.draw_glasses(canvas, head, rng)
    if person.hat:
        headwear.draw_hat(canvas, head, rng, str(rng.choice(headwear.HATS)))

    # Rotate about the box's centre, so that it remains the aim point.
    box = np.subtract(view.box, (canvas.left, canvas.top) * 2) + 8
    picture = cv2.copyMakeBorder(canvas.finish(rng), 8, 8, 8, 8, cv2.BORDER_CONSTANT)
    centre = (box[:2] + box[2:]) / 2 - 0.5
    roll = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(-6, 6), 1)
    picture = cv2.warpAffine(picture, roll, picture.shape[1::-1])
    if rng.random() < 0.5:
        picture, box[::2] = cv2.flip(picture, 1), picture.shape[1] - box[2::-2]
    known = {"hat": not scarf, "glasses": True, "beard": not stubble}
    return picture, box, {key: getattr(person, key) for key, sure in known.items() if sure}
