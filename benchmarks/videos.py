"""Imports videos like a phone's: `python -m benchmarks.videos CLIP DETECTOR [MINUTES]`.

They are HEVC at 30 frames a second and 8 Mbit/s, made of CLIP by a camera that sways.
"""

import itertools
import subprocess
import sys
import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from benchmarks.timing import scratch

TICKS, PIECE_S = 600, 10


def film(clip: Path, path: Path, size: tuple[int, int], seconds: int, upright: bool = False) -> Path:
    """An `upright` one is stored on its side, and its rate varies."""
    with av.open(str(clip)) as source:
        pictures = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)]
    rng, now = np.random.default_rng(0), 0
    with av.open(str(path), "w") as video:
        options = {"preset": "ultrafast", "x265-params": "log-level=none:bitrate=8000"}
        stream = video.add_stream("libx265", 30, options, time_base=Fraction(1, TICKS))
        stream.codec_context.width, stream.codec_context.height = size
        stream.set_display_rotation(-90 * upright)
        for n, picture in zip(range(30 * seconds), itertools.cycle(pictures + pictures[::-1]), strict=False):
            picture = np.ascontiguousarray(np.rot90(picture, int(upright)))
            zoom = 1.1 * np.max(np.divide(size, picture.shape[1::-1]))
            sway = 1 + 0.8 * np.sin([n / 17, n / 11])
            corner = (size - zoom * np.array(picture.shape[1::-1])) / 2 + 0.05 * np.array(size) * (sway - 1)
            shown = cv2.warpAffine(picture, np.column_stack([zoom * np.eye(2), corner]), size)
            frame = av.VideoFrame.from_ndarray(shown, "rgb24")
            frame.pts, frame.time_base = now, Fraction(1, TICKS)
            now += int(rng.choice([15, 20, 25, 40])) if upright else TICKS // 30
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def repeated(piece: Path, path: Path, times: int) -> Path:
    with av.open(str(path), "w") as video:
        for turn in range(times):
            with av.open(str(piece)) as source:
                stream = source.streams.video[0]
                copy = video.streams.video[0] if turn else video.add_stream_from_template(stream)
                shift = int(turn * PIECE_S / stream.time_base)
                for packet in source.demux(stream):
                    if packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, copy
                        video.mux(packet)
    return path


def measure(video: Path, detector: Path) -> None:
    with av.open(str(video)) as opened:
        plays_s = opened.duration / av.time_base
    command = ["ocelot", "footage", "add", video, video.with_suffix(""), "--detector", detector]
    started, run, sizes = time.perf_counter(), psutil.Popen(command, stdout=subprocess.DEVNULL), []
    while run.poll() is None:
        with suppress(psutil.Error):
            sizes.append(run.memory_info().rss >> 20)
        time.sleep(0.1)
    if run.returncode:
        sys.exit(f"{video.name} was not imported")
    peaks = ", ".join(str(part.max()) for part in np.array_split(sizes, 5))
    took_s = time.perf_counter() - started
    print(
        f"{video.stem:8} plays {plays_s:4.0f} s, takes {took_s:5.1f} s; peak MB by fifths: {peaks}",
        flush=True,
    )


def main(clip: Path, detector: Path, minutes: int) -> None:
    with scratch() as work:
        piece = film(clip, work / "piece.mp4", (1920, 1080), PIECE_S)
        measure(film(clip, work / "rotated.mov", (1920, 1080), PIECE_S, upright=True), detector)
        measure(
            repeated(film(clip, work / "4k-piece.mp4", (3840, 2160), PIECE_S), work / "4k.mp4", 3), detector
        )
        measure(repeated(piece, work / "1080p.mp4", minutes * 60 // PIECE_S), detector)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 10)
