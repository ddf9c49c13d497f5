"""A scene as SDF models: one for all that stands still, then one for each face.

A running Gazebo cannot change its ambient light. So that stays at full strength, every material is darkened
to the scene's ambient level, and the sun is brightened by as much.
"""

import math
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from robot.rig import CAMERA_POSITION
from simulation.engines.gazebo.sdf import document, element, with_attributes
from simulation.engines.gazebo.textures import Texture, TextureStore
from simulation.scene import Card, Scene, Surface, card_points, corners

Pose = tuple[float, float, float, float]
"""x, y, z and yaw."""

_LEAST_AMBIENT = 1e-4
_BLENDED = 1e-5
"""Any transparency at all makes Gazebo blend a texture's alpha."""


def face_pose(position: np.ndarray) -> Pose:
    """Of a face's model, turned to the camera."""
    x, y, z = position.tolist()
    return x, y, z, math.atan2(y - CAMERA_POSITION[1], x - CAMERA_POSITION[0])


def models(scene: Scene, textures: TextureStore, number: int) -> dict[str, str]:
    """SDF by model name. Reusing a name can crash the renderer, so each scene needs a new `number`."""
    ambient = max(scene.light.ambient, _LEAST_AMBIENT)

    def wall(surface: Surface) -> Element:
        frame = np.array([surface.origin, surface.across, surface.down])
        return _plane(textures.surface(surface), frame, np.multiply(surface.tint, ambient), 0)

    def cutout(card: Card, anchor: np.ndarray, model_origin: np.ndarray) -> Element:
        top_left, top_right, _, bottom_left = card_points(anchor, corners(card.extent)) - model_origin
        frame = np.array([top_left, top_right - top_left, bottom_left - top_left])
        return _plane(textures.card(card.texture), frame, np.full(3, ambient), _BLENDED)

    sun = element(
        "light",
        direction=np.negative(scene.light.to_sun),
        intensity=scene.light.sun / ambient,
        diffuse=(1, 1, 1, 1),
        cast_shadows=0,
        visualize=0,
    )
    room = [
        with_attributes(sun, type="directional"),
        *map(wall, scene.room),
        *(cutout(card, np.array(position), np.zeros(3)) for card, position in scene.distractors),
    ]
    ahead = np.add(CAMERA_POSITION, (1, 0, 0))
    faces = {f"face_{number}_{n}": [cutout(card, ahead, ahead)] for n, card in enumerate(scene.faces)}
    return {name: _model(name, parts) for name, parts in ({f"room_{number}": room} | faces).items()}


def _model(name: str, parts: list[Element]) -> str:
    named = (with_attributes(part, name=f"{name}_{n}") for n, part in enumerate(parts))
    return document(element("model", element("link", *named, name="link"), name=name, static=1))


def _plane(texture: Texture, frame: np.ndarray, colour: np.ndarray, transparency: float) -> Element:
    """`frame` holds the picture's top left corner, and the ways from there across it and down it."""
    left, top, right, bottom = texture.extent
    size = np.linalg.norm(frame[1:], axis=1)
    x, y = frame[1] / size[0], -frame[2] / size[1]
    turn = cv2.Rodrigues(np.column_stack([x, y, np.cross(x, y)]))[0].ravel()
    half_angle = np.linalg.norm(turn) / 2
    quaternion = (*turn * np.sinc(half_angle / np.pi) / 2, np.cos(half_angle))
    visual = element(
        "visual",
        pose=(*np.array([1, (left + right) / 2, (top + bottom) / 2]) @ frame, *quaternion),
        geometry={"plane": {"normal": (0, 0, 1), "size": size * (right - left, bottom - top)}},
        material={"diffuse": (*colour, 1), "pbr": {"metal": {"albedo_map": texture.file, "metalness": 0}}},
        transparency=transparency,
        cast_shadows=0,
    )
    with_attributes(visual[0], rotation_format="quat_xyzw")
    return visual
