"""A scene as one SDF model, because Gazebo takes 35 ms to read a model however small it is.

Each face is carried by an invisible boom of three joints, which rotates about the camera's post.

A running Gazebo cannot change its ambient light. So the light stays at full strength, every material is
darkened to the scene's ambient level, and the sun is brightened to compensate.
"""

import math
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from ocelot.simulation.following.engines.gazebo.sdf import element, with_attributes
from ocelot.simulation.following.engines.gazebo.textures import Texture, TextureStore
from ocelot.simulation.following.world.scene import Card, Scene, Surface, card_points, corners

_LEAST_AMBIENT = 1e-4
_BLENDED = 1e-5
"""Any transparency at all makes Gazebo blend a texture's alpha."""
_BOOM = (
    ("bearing", "revolute", (0, 0, 1)),
    ("range", "prismatic", (1, 0, 0)),
    ("height", "prismatic", (0, 0, 1)),
)


def boom_positions(face_pos: np.ndarray) -> dict[str, float]:
    """The boom positions, by joint name, that put the faces at these points relative to the camera."""
    positions = {}
    for face, (x, y, z) in enumerate(face_pos.tolist()):
        for (joint, _, _), value in zip(_BOOM, (math.atan2(y, x), math.hypot(x, y), z), strict=True):
            positions[f"{joint}_{face}"] = value
    return positions


def model(scene: Scene, textures: TextureStore, name: str, camera_position: np.ndarray) -> Element:
    """Reusing a name can crash the renderer, so each scene needs a new one."""
    ambient = max(scene.light.ambient, _LEAST_AMBIENT)

    def wall(surface: Surface) -> Element:
        frame = np.array([surface.origin - camera_position, surface.across, surface.down])
        return _plane(textures.surface(surface), frame, np.multiply(surface.tint, ambient), 0)

    def cutout(card: Card, anchor: np.ndarray, link_origin: np.ndarray) -> Element:
        top_left, top_right, _, bottom_left = card_points(anchor, corners(card.extent)) - link_origin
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
        *map(wall, scene.backdrop.cube(camera_position, scene.light) if scene.backdrop else scene.room),
        *(cutout(card, np.array(position), camera_position) for card, position in scene.distractors),
    ]
    parts = _jointed("room", room, "fixed", "world")
    ahead = np.add(camera_position, (1, 0, 0))
    for face, card in enumerate(scene.faces):
        parent = "room_link"
        for (joint, kind, axis), carried in zip(_BOOM, ([], [], [cutout(card, ahead, ahead)]), strict=True):
            parts += _jointed(f"{joint}_{face}", carried, kind, parent, axis={"xyz": axis})
            parent = parts[-1].attrib["name"]
    return element("model", *parts, name=name, pose=(*camera_position, 0, 0, 0))


def _jointed(name: str, parts: list[Element], kind: str, parent: str, **fields: object) -> list[Element]:
    """Return a joint and its child link, which holds `parts`."""
    joint = element("joint", name=name, parent=parent, child=f"{name}_link", **fields)
    named = (with_attributes(part, name=f"part_{n}") for n, part in enumerate(parts))
    return [with_attributes(joint, type=kind), element("link", *named, name=f"{name}_link")]


def _plane(texture: Texture, frame: np.ndarray, colour: np.ndarray, transparency: float) -> Element:
    """A textured plane. `frame` holds its top left corner and the vectors along its top and left edges."""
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
