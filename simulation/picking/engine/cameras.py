"""Renders a scene. Poses have their stored precision, so a stored episode renders identically again."""

import weakref
from collections.abc import Mapping
from typing import Any

import cv2
import mujoco
import numpy as np

from ocelot.simulation.picking.engine import opengl
from ocelot.simulation.picking.engine.model import CYLINDER, FINGERS, HIDDEN, TABLE_M, build, item_name
from ocelot.simulation.picking.engine.panda import load_panda
from ocelot.simulation.picking.engine.textures import mottle, surface_texture
from ocelot.simulation.picking.features import CAMERAS, HIGH, WRIST
from ocelot.simulation.picking.recipe import CameraRanges
from ocelot.simulation.picking.scene import Scene, Sunlight

POSE = "joint_pos", "finger_pos", "object_pos", "object_quat"
"""The arrays that decide what is seen."""
_NEAR_M, _FAR_M = 0.01, 20.0
_FLOOR_M, _FLOOR_Z_M = np.array([[-4.0, -4.0], [4.0, 4.0]]), -0.75
_WHITE = 0.9
"""Dims the robot's white paint, which would otherwise saturate and show no shading."""
_TOPS = {"can": (0.5, [0.75, 0.75, 0.78, 1]), "mug": (0.15, [0.16, 0.1, 0.06, 1])}
"""The height and colour of a can's lid and a mug's drink. They identify a mug whose handle is hidden."""
_STATIC, _MOVING = int(mujoco.mjtCatBit.mjCAT_STATIC), int(mujoco.mjtCatBit.mjCAT_DYNAMIC)
_NO_CONTACT = {"contype": 0, "conaffinity": 0, "mass": 0}


class Cameras:
    def __init__(self, scene: Scene, settings: CameraRanges) -> None:
        spec = build(scene, settings.size)
        _add_visuals(spec, scene)
        _configure(spec, settings)
        self._model = model = spec.compile()
        self._data, self._drawing = mujoco.MjData(model), mujoco.MjvScene(model, model.ngeom)
        self._drawing.flags[:] = False
        self._drawing.flags[mujoco.mjtRndFlag.mjRND_CULL_FACE] = True
        self._drawing.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = settings.shadows
        self._options, self._eye = mujoco.MjvOption(), mujoco.MjvCamera()
        self._eye.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._groups, self._plain = model.geom_group.copy(), not (settings.shadows or settings.antialiasing)
        self._pads = [model.geom(f"{finger}_pad").id for finger in FINGERS]
        self._shape, self._viewport = settings.size[::-1], mujoco.MjrRect(0, 0, *settings.size)
        self._frustums = [_frustum(fovy, settings.size) for fovy in model.cam_fovy]
        self._backdrop: np.ndarray | None = None
        self._depth, self._backdrop_depth = np.empty((2, *self._shape), np.float32)
        opengl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        weakref.finalize(self, _free, self._context).atexit = False

    def pose(self, values: Mapping[str, np.ndarray]) -> None:
        """Set the scene's pose from one frame's values of the arrays in `POSE`."""
        joints, fingers, positions, quaternions = (values[name] for name in POSE)
        self._data.qpos[:] = np.concatenate([joints, fingers, np.hstack([positions, quaternions]).ravel()])
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)

    def frames(self) -> dict[str, np.ndarray]:
        if not self._plain:
            return {camera: self._draw(camera) for camera in CAMERAS}
        # Render the fixed camera's static background once. It is half of that camera's cost.
        if self._backdrop is None:
            self._backdrop = self._draw(HIGH, _STATIC, self._backdrop_depth)
        high = self._draw(HIGH, _MOVING, self._depth)
        cv2.copyTo(self._backdrop, cv2.flip(np.less(self._depth, self._backdrop_depth).view("u1"), 0), high)
        return {HIGH: high, WRIST: self._draw(WRIST)}

    def depth(self, camera: str) -> tuple[np.ndarray, np.ndarray]:
        """Return each pixel's depth in metres (0 for none), and the index of the finger pad there (or -1).

        Anti-aliasing must be off, or both are wrong at every edge.
        """
        flags = [int(mujoco.mjtRndFlag.mjRND_SEGMENT), int(mujoco.mjtRndFlag.mjRND_IDCOLOR)]
        self._drawing.flags[flags] = True
        colours, buffer = self._draw(camera, depth=self._depth), self._depth[::-1]
        self._drawing.flags[flags] = False
        drawn = [geom.objid for geom in self._drawing.geoms[: self._drawing.ngeom]]
        pads = np.array([-1, *(self._pads.index(geom) if geom in self._pads else -1 for geom in drawn)])
        # The buffer runs from 1 at the near plane to 0 at the far one, and is linear in 1 / depth.
        depth_m = 1 / (buffer * (1 / _NEAR_M - 1 / _FAR_M) + 1 / _FAR_M)
        return np.where(buffer > 0, depth_m, 0), pads[colours[..., 0]]

    def _draw(
        self, camera: str, kinds: int = _STATIC | _MOVING, depth: np.ndarray | None = None
    ) -> np.ndarray:
        model, data = self._model, self._data
        self._eye.fixedcamid = number = CAMERAS.index(camera)
        # Cull geoms that are out of view. MuJoCo does not, and the wrist camera sees little of the arm.
        if self._plain:
            model.geom_group[:] = np.where(self._out_of_view(number), HIDDEN, self._groups)
        mujoco.mjv_updateScene(model, data, self._options, None, self._eye, kinds, self._drawing)
        opengl.make_current()
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(self._viewport, self._drawing, self._context)
        frame = np.empty((*self._shape, 3), np.uint8)
        mujoco.mjr_readPixels(frame, depth, self._viewport, self._context)
        return cv2.flip(frame, 0)

    def _out_of_view(self, camera: int) -> np.ndarray:
        """The geoms whose bounding box lies wholly beyond one side of the picture."""
        data, (centres, halves) = self._data, np.hsplit(self._model.geom_aabb[..., None], 2)
        outward = data.cam_xmat[camera].reshape(3, 3) @ self._frustums[camera]
        in_geoms = data.geom_xmat.reshape(-1, 3, 3).transpose(0, 2, 1) @ outward
        nearest = (centres * in_geoms - halves * np.abs(in_geoms)).sum(axis=1)
        return ((data.geom_xpos - data.cam_xpos[camera]) @ outward + nearest > 0).any(axis=1)


def _free(context: mujoco.MjrContext) -> None:
    opengl.make_current()
    context.free()


def _frustum(fovy_deg: float, size: tuple[int, int]) -> np.ndarray:
    """(3, 4): the outward normals of the view frustum's sides, for a camera that looks along -z."""
    high = np.tan(np.radians(fovy_deg) / 2)
    wide = high * size[0] / size[1]
    normals = np.array([[1, 0, wide], [-1, 0, wide], [0, 1, high], [0, -1, high]]).T
    return normals / np.linalg.norm(normals, axis=0)


def _configure(spec: mujoco.MjSpec, settings: CameraRanges) -> None:
    visual = spec.visual
    spec.stat.extent, spec.stat.center = 1, [0.4, 0, 0]
    visual.map.znear, visual.map.zfar = _NEAR_M, _FAR_M
    visual.global_.offwidth, visual.global_.offheight = settings.size
    visual.headlight.active = False
    visual.quality.offsamples = 4 if settings.antialiasing else 0
    visual.quality.shadowsize = 2048 if settings.shadows else 0
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 20, 2, 1


def _add_visuals(spec: mujoco.MjSpec, scene: Scene) -> None:
    """Add the lights, meshes and textures, which have no effect on the physics."""
    _add_lights(spec.worldbody, scene.light)
    for number, part in enumerate(load_panda().parts):
        geom = _add_mesh(spec, spec.body(part.link), f"part{number}", part.vertices, part.faces)
        geom.rgba = [*(_WHITE * level for level in part.rgb), 1]
        geom.name = f"{part.link}_pad" if part.is_pad else ""
    for number, item in enumerate(scene.items):
        body, name = spec.body(item_name(number)), item_name(number)
        _add_material(spec, name, mottle(scene.table.seed, number), mujoco.mjtTexture.mjTEXTURE_CUBE)
        for geom in body.geoms:
            geom.material = name
        if item.shape in _TOPS:
            rise, rgba = _TOPS[item.shape]
            disc = {"size": [0.44 * item.width_m, 0.0003, 0], "pos": [0, 0, rise * item.height_m]}
            body.add_geom(type=CYLINDER, rgba=rgba, **disc, **_NO_CONTACT)
    # Add the surfaces last, so that the depth test skips their hidden pixels.
    ground = spec.worldbody.add_body()
    uv, triangles = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), np.array([[0, 1, 2], [0, 2, 3]])
    surfaces = ("tabletop", scene.table, TABLE_M, 0), ("floor", scene.floor, _FLOOR_M, _FLOOR_Z_M)
    for name, surface, (low, high), z in surfaces:
        corners = np.pad(low + uv * (high - low), ((0, 0), (0, 1)), constant_values=z)
        _add_material(spec, name, surface_texture(surface), mujoco.mjtTexture.mjTEXTURE_2D)
        geom = _add_mesh(spec, ground, name, corners, triangles, usertexcoord=uv.ravel())
        geom.material, geom.rgba = name, [*surface.rgb, 1]


def _add_lights(world: mujoco.MjsBody, light: Sunlight) -> None:
    matt = {"type": mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, "specular": [0, 0, 0]}
    behind = np.array([0.4, 0, 0]) - 2 * np.array(light.direction)
    world.add_light(pos=behind, dir=light.direction, diffuse=light.sun, **matt)
    # A horizontal fill light on the cameras' side, or an orange object in shade would look brown. It carries
    # the ambient term too, because a shadow removes all of its light's terms.
    lit = np.array(light.ambient) + np.array(light.sun) * max(0, -light.direction[0])
    world.add_light(
        dir=[-1, 0, 0], diffuse=(0.75 - lit).clip(0), ambient=light.ambient, castshadow=False, **matt
    )


def _add_mesh(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str, vertices: np.ndarray, faces: np.ndarray, **more: Any
) -> mujoco.MjsGeom:
    shell = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # An open mesh has no volume.
    spec.add_mesh(name=name, uservert=vertices.ravel(), userface=faces.ravel(), inertia=shell, **more)
    return body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, **_NO_CONTACT)


def _add_material(spec: mujoco.MjSpec, name: str, pixels: np.ndarray, kind: mujoco.mjtTexture) -> None:
    texture = spec.add_texture(name=name, type=kind, width=pixels.shape[1], height=len(pixels), nchannel=3)
    texture.data = pixels.tobytes()
    spec.add_material(name=name).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
