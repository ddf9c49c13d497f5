"""Frames with their target, action and command drawn on, and videos of them."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from ocelot_data.atomic import atomically
from ocelot_data.episode import EpisodeFile
from ocelot_data.errors import InputError
from ocelot_data.schema import Signals

SIZE = (448, 336)
"""The camera's own 4:3, which a stored frame is squeezed from."""
_TARGET, _OTHER, _ACTION, _EXECUTED = (60, 255, 110), (200, 200, 200), (255, 220, 40), (255, 90, 210)
_PX_PER_RAD_S = 80


def annotate(frame: np.ndarray, episode: Signals, step: int, caption: bool = True) -> np.ndarray:
    """The target's box in green, the oracle's action in yellow, and in pink what was executed instead."""
    picture = cv2.resize(frame, SIZE, interpolation=cv2.INTER_CUBIC)
    scale = np.tile(np.divide(SIZE, frame.shape[1::-1]), 2)
    for face, box in enumerate(episode.face_box[step]):
        x0, y0, x1, y1 = np.clip((box + 0.5) * scale - 0.5, -1e4, 1e4).round().astype(int).tolist()
        colour, width = (_TARGET, 2) if face == episode.target else (_OTHER, 1)
        cv2.rectangle(picture, (x0, y0), (x1, y1), colour, width)
    centre = SIZE[0] // 2, SIZE[1] // 2
    arrows = [(episode.executed_vel[step], _EXECUTED)] * bool(episode.perturbed[step])
    for (pan, tilt), colour in [*arrows, (episode.action[step], _ACTION)]:
        tip = round(centre[0] - pan * _PX_PER_RAD_S), round(centre[1] + tilt * _PX_PER_RAD_S)
        cv2.arrowedLine(picture, centre, tip, colour, 2, cv2.LINE_AA, tipLength=0.15)
    cv2.circle(picture, centre, 3, _ACTION, -1, cv2.LINE_AA)
    if caption:
        picture[:24] = picture[:24] // 3
        cv2.putText(
            picture, episode.cmd, (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA
        )
    return picture


def require_mp4(path: Path) -> None:
    if path.suffix.lower() != ".mp4":
        raise InputError(f"videos are written as MP4; name {path} with .mp4")


def write_video(path: Path, pictures: Iterable[np.ndarray], fps: int) -> None:
    """RGB pictures as H.264 in MP4."""
    import av

    require_mp4(path)
    with atomically(path) as draft, av.open(str(draft), "w", format="mp4") as video:
        stream = video.add_stream("libx264", fps, {"preset": "veryfast", "crf": "20"})
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.height, stream.width = picture.shape[:2]
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        video.mux(stream.encode())


def annotated(file: EpisodeFile) -> Iterable[np.ndarray]:
    signals = file.signals()
    return (annotate(frame, signals, step) for step, frame in enumerate(file.frames()))
