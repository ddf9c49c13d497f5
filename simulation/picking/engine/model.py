"""A scene as a MuJoCo model. The physics and the cameras each compile their own from `build`."""

import math
from itertools import pairwise
from typing import Any

import mujoco
import numpy as np

from ocelot.simulation.picking.arm import FINGER_TRAVEL_M, RATE_HZ, SERVO_LAG_S
from ocelot.simulation.picking.engine.panda import load_panda
from ocelot.simulation.picking.features import HIGH, WRIST
from ocelot.simulation.picking.scene import (
    HANDLE_M,
    PLACE_HEIGHT_M,
    PLACE_RADIUS_M,
    CameraPlacement,
    Item,
    Scene,
)
from ocelot_data.episode.features import Size

SUBSTEPS = 16
BASE, HAND = "panda_link0", "panda_hand_tcp"
FINGERS = "panda_leftfinger", "panda_rightfinger"
TABLE_M = np.array([[-0.35, -0.75], [1.05, 0.75]])
"""The table's extent: (x, y) minimum, then maximum."""
HIDDEN = 3
"""The geom group that is not drawn."""
_STIFFNESS = (4500,) * 4 + (800,) * 3
"""N m/rad."""
_GRIP_N, _FINGER_SPEED_M_S = 35, 0.13
_MUG_STAVES, _MUG_WALL_M = 16, 0.004
BOX, CYLINDER, CAPSULE = (
    getattr(mujoco.mjtGeom, f"mjGEOM_{name}") for name in ("BOX", "CYLINDER", "CAPSULE")
)
_PLACES = {
    "plate": {"type": CYLINDER, "size": [PLACE_RADIUS_M, PLACE_HEIGHT_M / 2, 0]},
    "mat": {"type": BOX, "size": [0.9 * PLACE_RADIUS_M, 0.9 * PLACE_RADIUS_M, PLACE_HEIGHT_M / 2]},
}


def item_name(number: int) -> str:
    return f"item{number}"


def build(scene: Scene, size: Size) -> mujoco.MjSpec:
    """`qpos` is the 7 joints, the 2 fingers, then each object's xyz and wxyz."""
    panda = load_panda()
    spec = mujoco.MjSpec.from_string(panda.urdf, assets=panda.hulls)
    spec.compiler.discardvisual = False
    spec.option.timestep = 1 / (RATE_HZ * SUBSTEPS)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # With the defaults, a grasped object creeps through the fingers.
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    _actuate(spec)

    table = spec.worldbody.add_body(name="table")
    middle, half = TABLE_M.mean(axis=0), np.ptp(TABLE_M, axis=0) / 2
    table.add_geom(type=BOX, pos=[*middle, -0.05], size=[*half, 0.05], group=HIDDEN)
    for place in scene.places:
        pose = {"pos": [*place.xy, PLACE_HEIGHT_M / 2], "euler": [0, 0, place.yaw]}
        table.add_geom(**_PLACES[place.kind], **pose, rgba=[*place.rgb, 1])
    for number, item in enumerate(scene.items):
        _add_item(spec.worldbody.add_body(name=item_name(number)), item)
    for geom in spec.geoms:
        geom.solref = [0.005, 1]
    _add_camera(spec.worldbody, HIGH, scene.high, size)
    _add_camera(spec.body(HAND), WRIST, scene.wrist, size)
    return spec


def _actuate(spec: mujoco.MjSpec) -> None:
    """Position servos with gravity compensation, as the real arm has."""
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for geom in spec.geoms:
        # The robot collides with everything but itself.
        geom.contype, geom.conaffinity, geom.group = 1, 0, HIDDEN

    def servo(joint: mujoco.MjsJoint, stiffness: float, damping: float) -> Any:
        actuator = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        actuator.set_to_position(kp=stiffness, kv=damping)
        return actuator

    for joint, stiffness in zip(spec.joints[:7], _STIFFNESS, strict=True):
        joint.armature = 0.1
        servo(joint, stiffness, stiffness * SERVO_LAG_S)
    # A limited force against damping closes the fingers at a steady speed, and grips as soon as they stop.
    for joint in spec.joints[7:]:
        joint.armature, joint.damping = 2, np.array([_GRIP_N / _FINGER_SPEED_M_S, 0, 0])
        joint.actfrcrange = [-_GRIP_N, _GRIP_N]
        servo(joint, _GRIP_N / (0.1 * FINGER_TRAVEL_M), 0)
    for equality in spec.equalities:
        equality.solref = [0.005, 1]


def _add_item(body: mujoco.MjsBody, item: Item) -> None:
    body.pos, body.quat = (
        [*item.xy, item.height_m / 2],
        [math.cos(item.yaw / 2), 0, 0, math.sin(item.yaw / 2)],
    )
    body.add_freejoint()
    radius, half_height = item.width_m / 2, item.height_m / 2
    if item.shape == "mug":
        solids = _mug(radius, half_height)
    elif item.shape == "can":
        solids = [{"type": CYLINDER, "size": [radius, half_height, 0]}]
    else:
        solids = [{"type": BOX, "size": [radius] * 3}]
    for solid in solids:
        geom = body.add_geom(**solid, mass=item.mass_kg / len(solids), rgba=[*item.rgb, 1])
        # Without priority MuJoCo takes the higher friction of the two, and no object could be slippery.
        geom.priority, geom.friction[0] = 1, item.friction


def _mug(radius: float, half_height: float) -> list[dict[str, Any]]:
    """Build a hollow mug from convex pieces: a base, wall segments (staves), and a handle on the x axis."""
    wall = _MUG_WALL_M / 2
    solids = [{"type": CYLINDER, "size": [radius - wall / 2, wall, 0], "pos": [0, 0, wall - half_height]}]
    # The staves stop short of the table, so that only the base touches it.
    stave = [wall, radius * math.tan(math.pi / _MUG_STAVES), half_height - wall / 2]
    for angle in np.linspace(0, 2 * math.pi, _MUG_STAVES, endpoint=False):
        middle = [(radius - wall) * math.cos(angle), (radius - wall) * math.sin(angle), wall / 2]
        solids.append({"type": BOX, "size": stave, "pos": middle, "euler": [0, 0, angle]})
    thickness, rise = 0.004, 0.55 * half_height
    out = radius + HANDLE_M - thickness
    bends = [(radius, 0, rise), (out, 0, 0.7 * rise), (out, 0, -0.5 * rise), (radius, 0, -rise)]
    for start, end in pairwise(bends):
        solids.append({"type": CAPSULE, "size": [thickness, 0, 0], "fromto": [*start, *end]})
    return solids


def _add_camera(holder: mujoco.MjsBody, name: str, view: CameraPlacement, size: Size) -> None:
    right, down = view.pose[:3, :2].T
    # MuJoCo's field of view is the vertical one.
    half = math.tan(math.radians(view.fov_deg) / 2) * size[1] / min(size)
    fovy = math.degrees(2 * math.atan(half))
    holder.add_camera(name=name, pos=view.position, xyaxes=[*right, *-down], fovy=fovy, resolution=size)
