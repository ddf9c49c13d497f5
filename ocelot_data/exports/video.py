"""Encodes episodes separately, so in parallel, and joins them into longer videos without re-encoding."""

import io
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

SETTINGS: dict[str, int | str] = {"g": 2, "crf": 23, "preset": "ultrafast"}
"""As in LeRobot's own videos every second frame is a key frame, so a random read decodes two at most."""
EXTRA_OPTIONS = {"tune": "psnr", "bf": "0"}


def pixel_format(width: int, height: int) -> str:
    """4:2:0 chroma subsampling needs an even width and height."""
    return "yuv444p" if width % 2 or height % 2 else "yuv420p"


def encode(frames: list[np.ndarray], fps: int) -> bytes:
    """RGB frames as an MP4 file of H.264."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as clip:
        options = {name: str(value) for name, value in SETTINGS.items()} | EXTRA_OPTIONS
        stream = clip.add_stream("libx264", fps, options)
        encoder = stream.codec_context
        encoder.height, encoder.width, _ = frames[0].shape
        encoder.pix_fmt = pixel_format(encoder.width, encoder.height)
        encoder.thread_count = 1  # Threads would make the bytes depend on the machine.
        for frame in frames:
            clip.mux(stream.encode(av.VideoFrame.from_numpy_buffer(frame, "rgb24")))
        clip.mux(stream.encode())
    return buffer.getvalue()


def join(clips: Iterable[bytes], fps: int, path: Path) -> None:
    """Frame n of the result is shown at exactly n / fps."""
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as video:
        count = 0
        for content in clips:
            with av.open(io.BytesIO(content), "r", format="mp4") as clip:
                if not video.streams:
                    stream = video.add_stream_from_template(clip.streams.video[0])
                for packet in clip.demux():
                    if packet.size:
                        packet.stream, packet.time_base = stream, Fraction(1, fps)
                        packet.pts, packet.dts, packet.duration = count, count, 1
                        video.mux(packet)
                        count += 1
