"""Reads videos as phones save them, and ROS bags, a frame at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageFilter

from ocelot.robot.bags.tracking import images
from ocelot.robot.errors import RobotError
from ocelot.robot.image_messages import picture_of
from ocelot.simulation.following.assets.importer import colours
from ocelot.simulation.following.assets.importer.photos import Unusable

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".3gp", ".mts", ".m2ts", ".mpg", ".h264", ".wmv")
BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")
LONGEST_SIDE_PX = 1280
MAX_RATE_HZ = 15
_LONGEST_GAP_S = 60
_NO_PICTURES = "it holds no pictures; it may be sound alone, or cut short"
_TABLE_SIDE = 52
"""The size of the colour look-up table: every fifth level of each channel."""
_TIMED_MESSAGES = 16
"""A bag does not state its frame rate, so it is measured over this many messages."""


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise Unusable(f"a damaged or unfinished video ({error.strerror})") from error
    except (RobotError, UnicodeError) as error:
        raise Unusable(str(error)) from error


def _to_srgb(primaries: int, transfer: int) -> ImageFilter.Color3DLUT | None:
    """Return a look-up table to sRGB, or None if none is needed. Phones record HDR by default."""
    blue_green_red = np.indices([_TABLE_SIDE] * 3).reshape(3, 1, -1).T * 255 // (_TABLE_SIDE - 1)
    grid = Image.fromarray(blue_green_red[..., ::-1].astype(np.uint8))
    converted = colours.from_codes(grid, primaries, transfer)
    return (
        None
        if converted is grid
        else ImageFilter.Color3DLUT(_TABLE_SIDE, np.asarray(converted).ravel() / 255)
    )


class Video(ABC):
    """A video, made upright, scaled to fit `LONGEST_SIDE_PX` and resampled to `rate_hz`.

    Raises `Unusable`.
    """

    def __init__(
        self, own_rate_hz: float, pixel_aspect: float = 1, table: ImageFilter.Color3DLUT | None = None
    ) -> None:
        self._own_rate_hz, self._pixel_aspect, self._table = own_rate_hz, pixel_aspect, table
        self.rate_hz = min(max(round(own_rate_hz), 1), MAX_RATE_HZ)

    @abstractmethod
    def _frames(self) -> Iterator[av.VideoFrame]: ...

    def close(self) -> None:  # noqa: B027
        """Release the file."""

    def _timed(self) -> Iterator[tuple[av.VideoFrame, float]]:
        """Yield each frame with its end time."""
        frames, usual_s = self._frames(), 1 / self._own_rate_hz
        if (shown := next(frames, None)) is None:
            raise Unusable(_NO_PICTURES)
        now_s = 0.0
        for frame in frames:
            # A bare H.264 stream has no times, and those of joined recordings start again.
            gap_s = 0 if frame.time is None or shown.time is None else frame.time - shown.time
            if gap_s > _LONGEST_GAP_S:
                raise Unusable(f"its clock jumps by {gap_s:.0f} s")
            now_s += gap_s if gap_s > 0 else usual_s
            yield shown, now_s
            shown = frame
        yield shown, now_s + usual_s

    def pictures(self) -> Iterator[np.ndarray]:
        """Yield the RGB frame shown at the middle of each step. A repeated frame is the same array object."""
        made, size, turns = 0, None, 0
        for frame, until_s in self._timed():
            if size is None:
                shape = np.array([frame.width * self._pixel_aspect, frame.height])
                halves = np.maximum(1, shape * min(1, LONGEST_SIDE_PX / shape.max()) / 2)
                size, turns = (2 * halves.round().astype(int)).tolist(), round(frame.rotation / 90)
            if (due := round(until_s * self.rate_hz)) > made:
                rgb = frame.to_ndarray(width=size[0], height=size[1], format="rgb24", interpolation="AREA")
                rgb = np.asarray(Image.fromarray(rgb).filter(self._table)) if self._table else rgb
                upright = np.ascontiguousarray(np.rot90(rgb, turns))
                yield from (upright for _ in range(due - made))
                made = due
        if not made:
            raise Unusable("too short for a video")


class PhoneVideo(Video):
    def __init__(self, path: Path) -> None:
        with _decoding():
            self._container = av.open(str(path.absolute()))
        if not self._container.streams.video:
            self.close()
            raise Unusable(_NO_PICTURES)
        self._stream = stream = self._container.streams.video[0]
        codec = stream.codec_context
        if codec is None:
            self.close()
            raise Unusable("its kind of video cannot be decoded; save it as H.264 or HEVC")
        codec.thread_type = "AUTO"
        super().__init__(
            float(stream.average_rate or stream.guessed_rate or MAX_RATE_HZ),
            float(stream.sample_aspect_ratio or 1),
            _to_srgb(codec.color_primaries, codec.color_trc),
        )

    def close(self) -> None:
        self._container.close()

    def _frames(self) -> Iterator[av.VideoFrame]:
        with _decoding():
            yield from self._container.decode(self._stream)


class BagVideo(Video):
    """The pictures on one topic of a bag's file."""

    def __init__(self, path: Path, topic: str, warn: Callable[[str], object]) -> None:
        with _decoding():
            first = list(islice(rest := images(path, topic, warn), _TIMED_MESSAGES))
        self._messages, span_s = chain(first, rest), (first[-1][0] - first[0][0]) / 1e9
        super().__init__((len(first) - 1) / span_s if span_s > 0 else MAX_RATE_HZ)

    def _frames(self) -> Iterator[av.VideoFrame]:
        with _decoding():
            for time_ns, message in self._messages:
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture_of(message)), "rgb24")
                frame.pts, frame.time_base = time_ns // 1000, Fraction(1, 10**6)
                yield frame
