"""Frames with their target and action drawn on, and the report's coverage map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ocelot.simulation.following.gates import coverage
from ocelot.simulation.following.labels import in_frame
from ocelot_data.episode.signals import Signals
from ocelot_data.gates.tally import Tally
from ocelot_data.report.illustration import FAINT, HEIGHT, Illustrator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TARGET, _OTHER, _ACTION, _EXECUTED = (60, 255, 110), (200, 200, 200), (255, 220, 40), (255, 90, 210)
_PX_PER_RAD_S = 80


def annotated(
    frame: np.ndarray,
    camera_size: tuple[int, int],
    boxes: np.ndarray,
    target: int,
    action: np.ndarray,
    executed: np.ndarray | None = None,
) -> np.ndarray:
    """Return a copy of the frame with boxes and action arrows, resized to the camera's aspect ratio."""
    size = round(HEIGHT * camera_size[0] / camera_size[1]), HEIGHT
    picture = cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC)
    scale = np.tile(np.divide(size, frame.shape[1::-1]), 2)
    for face, box in enumerate(boxes):
        x0, y0, x1, y1 = np.clip((box + 0.5) * scale - 0.5, -1e4, 1e4).round().astype(int).tolist()
        colour, thickness = (_TARGET, 2) if face == target else (_OTHER, 1)
        cv2.rectangle(picture, (x0, y0), (x1, y1), colour, thickness)
    centre = size[0] // 2, size[1] // 2
    arrows = [] if executed is None else [(executed, _EXECUTED)]
    for (pan, tilt), colour in [*arrows, (action, _ACTION)]:
        tip = round(centre[0] - pan * _PX_PER_RAD_S), round(centre[1] + tilt * _PX_PER_RAD_S)
        cv2.arrowedLine(picture, centre, tip, colour, 2, cv2.LINE_AA, tipLength=0.15)
    cv2.circle(picture, centre, 3, _ACTION, -1, cv2.LINE_AA)
    return picture


class FollowingIllustrator(Illustrator):
    legend = (
        "The green box is the target, while it is visible. The yellow arrow is the oracle's action; "
        "a pink one is what was executed instead."
    )
    plots = 1

    def draw(self, frames: Sequence[np.ndarray], episode: Signals, step: int) -> np.ndarray:
        executed = episode.executed_vel[step] if episode.perturbed[step] else None
        camera_size, boxes = episode.features.rig["camera"]["size"], episode.face_box[step]
        target = episode.target if episode.target_visible[step] else -1
        return annotated(frames[0], camera_size, boxes, target, episode.action[step], executed)

    def telling_step(self, episode: Signals) -> int:
        """Pick a frame for the report: everybody in view, and an action of about 0.9 rad/s."""
        dullness = np.abs(np.linalg.norm(episode.action, axis=1) - 0.9) + episode.perturbed
        shown = in_frame(episode, episode.face_px).sum(axis=1) + episode.target_visible
        return int((dullness - 10 * shown).argmin())

    def plot(self, axes: "Sequence[Axes]", tally: Tally) -> None:
        from matplotlib import colormaps
        from matplotlib.colors import LogNorm

        (panel,), ((width, height),) = axes, tally.features.cameras.values()
        colours = colormaps["YlOrBr"].with_extremes(under=FAINT)
        shares = (100 * coverage.position_shares(tally.of_task)).clip(1e-6)
        scale = LogNorm(100 * coverage.COVERED_SHARE, 30)
        image = panel.imshow(shares, colours, scale, aspect="auto", extent=(0, width, height, 0))
        panel.figure.colorbar(image, label="% of positions (grey: not covered)", extend="min", format="%g")
        panel.set_title(f"Target coverage ({coverage.covered_share(tally.of_task):.0%})")
