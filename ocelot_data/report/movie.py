"""Writing videos for people to watch."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ocelot_data.atomic import atomically
from ocelot_data.errors import InputError


def require_mp4(path: Path) -> None:
    if path.suffix.lower() != ".mp4":
        raise InputError(f"videos are written as MP4; name {path} with .mp4")


def write_video(path: Path, pictures: Iterable[np.ndarray], fps: int, **x264: str) -> None:
    """RGB pictures as H.264 in MP4. `x264` are options of the encoder."""
    require_mp4(path)
    with atomically(path) as draft:
        _encode(str(draft), pictures, fps, {"preset": "veryfast", "crf": "20"} | x264)


def preview(pictures: Iterable[np.ndarray], fps: int) -> bytes:
    """Encode a smaller, faster MP4 in memory, for embedding in a page."""
    _encode(content := io.BytesIO(), pictures, fps, {"preset": "superfast", "crf": "28"})
    return content.getvalue()


def _encode(
    file: str | io.BytesIO, pictures: Iterable[np.ndarray], fps: int, options: dict[str, str]
) -> None:
    import av

    with av.open(file, "w", format="mp4") as video:
        stream = video.add_stream("libx264", fps, options)
        for number, picture in enumerate(pictures):
            # Most players require H.264 frames of even width and height.
            picture = np.pad(picture, [(0, side % 2) for side in picture.shape[:2]] + [(0, 0)], "edge")
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        video.mux(stream.encode())
