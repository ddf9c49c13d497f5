"""Settings, policies and checks for `pick-place`, which the tests and the benchmark share."""

import json

import cv2
import gymnasium
import numpy as np

from ocelot_data.dataset.folder import Folder

SMALL = {"task": "pick-place", "cameras": {"size": [96, 80]}}
"""Not square, so that a width taken for a height shows."""
CAMERAS = "cam_high", "cam_wrist"


class Still:
    def reset(self, command):
        assert " the " in command

    def act(self, frames, state):
        assert tuple(frames) == CAMERAS and state.shape == (23,)
        return [*state[:7], 1]


def open_loop(dataset, **settings):
    """For each episode: whether its stored actions succeed in the environment."""
    folder, env = Folder(dataset), gymnasium.make("ocelot:ocelot/PickPlace-v0", **settings)
    for number, entry in enumerate(folder.entries()):
        with folder.open(entry.episode) as file:
            actions = file.signals().action
        env.reset(options={"episode": number})
        yield any(env.step(action)[2] for action in actions)


def lifting_errors_mm(home, camera):
    """From the exported files alone: how far each valid track, lifted by the depth, is from its 3D point."""
    tracks, poses = np.load(home / "tracks.npz"), np.load(home / "extrinsics.npz")
    lens = json.loads((home / "recordings" / camera / "intrinsics.json").read_text())
    valid, pixels, points = (
        tracks[key] for key in (f"depth_valid_{camera}", f"tracks_2d_{camera}", "tracks_3d")
    )
    errors = []
    for step in np.flatnonzero(valid.any(axis=1)):
        depth = cv2.imread(str(home / "recordings" / camera / f"depth/{step:06d}.png"), cv2.IMREAD_UNCHANGED)
        pose = (
            poses["wrist_extrinsics"][step]
            if camera == poses["wrist_serial"]
            else poses[f"external_{camera}"]
        )
        for (u, v), point in zip(pixels[step, valid[step]].tolist(), points[step, valid[step]], strict=True):
            z = cv2.getRectSubPix(depth.astype("f4"), (1, 1), (u, v)).item() / 1000
            seen = pose @ [(u - lens["cx"]) / lens["fx"] * z, (v - lens["cy"]) / lens["fy"] * z, z, 1]
            errors.append(1000 * np.linalg.norm(seen[:3] - point))
    return errors
