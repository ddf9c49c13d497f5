"""Choosing each face's pose, lighting and body."""

import math
from dataclasses import dataclass

import numpy as np

from ocelot.simulation.following.assets.library import Asset, Library
from ocelot.simulation.following.recipe import FaceRanges
from ocelot.simulation.following.world.figure import FACE_PX, Pose, draw
from ocelot.simulation.following.world.motion import Motion, Walk
from ocelot.simulation.following.world.scenario import Body, Face, figure
from ocelot.simulation.following.world.scene import Extent


@dataclass(frozen=True)
class Person:
    """A `Face` that has yet to be placed."""

    asset: Asset
    pose: Pose
    body: Body | None
    standing: bool
    box_m: Extent
    card_m: Extent
    outline_m: np.ndarray
    name: str | None = None
    """Given only where a command names somebody."""

    def moving(self, motion: Motion | Walk) -> Face:
        return Face(
            asset=self.asset.id,
            attributes=self.asset.attributes,
            name=self.name,
            outline_m=self.outline_m.tolist(),
            motion=motion,
            pose=self.pose,
            body=self.body,
            box_m=self.box_m,
            card_m=self.card_m,
        )


def _drop(body: Asset) -> float:
    assert body.box is not None
    _, top, _, bottom = body.box
    return (body.size[1] - (top + bottom) / 2) / (bottom - top)


def _body(rng: np.random.Generator, faces: FaceRanges, pool: list[Asset]) -> tuple[Body, bool]:
    """Choose a body that puts the face within `faces.z_m`, or else scale one of the closest to fit."""
    natural_m = np.array([_drop(body) for body in pool]) * faces.head_m
    height_m = natural_m.clip(*faces.z_m)
    misfit = np.abs(height_m - natural_m)
    chosen = rng.choice(np.flatnonzero(misfit <= misfit.min() + 0.05))
    body = Body(asset=pool[chosen].id, mirrored=rng.random() < 0.5, drop=height_m[chosen] / faces.head_m)
    return body, pool[chosen].attributes["standing"]


def dress(
    rng: np.random.Generator,
    faces: FaceRanges,
    library: Library,
    face: Asset,
    unhidden: bool,
    walks: bool = False,
) -> Person:
    """With `unhidden`, no hand covers the face, because the command refers to something on it."""

    def usually_slight(span: tuple[float, float]) -> float:
        return float(span[0] + (span[1] - span[0]) * rng.beta(2, 2))

    pose = Pose(
        mirrored=rng.random() < 0.5,
        roll_rad=math.radians(usually_slight(faces.roll_deg)),
        nod_rad=math.radians(usually_slight(faces.nod_deg)),
        side_light=rng.uniform(*faces.side_light) * rng.choice([-1, 1]),
        back_light=faces.back_light[0] + np.ptp(faces.back_light) * rng.random() ** 3,
    )
    body, standing = None, True
    if faces.bodies:
        adult = face.attributes.get("beard", False)
        pool = [
            each
            for each in library.pool("body", face.split)
            if not (adult and each.attributes["child"])
            and not (unhidden and each.attributes["hand at the face"])
            and (each.attributes["standing"] or not walks)
        ]
        body, standing = _body(rng, faces, pool)
    drawing, scale = draw(figure(library, face.id, pose, body)), faces.head_m / FACE_PX
    assert face.box is not None
    (left, top), (height, width) = drawing.corner, drawing.premultiplied.shape[:2]
    half_width = faces.head_m / 2 * (face.box[2] - face.box[0]) / (face.box[3] - face.box[1])
    return Person(
        face,
        pose,
        body,
        standing,
        box_m=(-half_width, -faces.head_m / 2, half_width, faces.head_m / 2),
        card_m=(left * scale, top * scale, (left + width) * scale, (top + height) * scale),
        outline_m=(drawing.outline() * scale).round(5),
    )
