"""The camera model: what a lens, a sensor and its processor do to the picture of either engine."""

import math
import random
from functools import cache, lru_cache

import cv2
import numpy as np
import simplejpeg

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.world.scenario import Sensor

_SPARE = 1 << 16
_GREY = np.array([0.299, 0.587, 0.114])
_LEAST_SIGMA_PX, _LEAST_STREAK_PX = 0.4, 1.5
"""Blur below these sizes is negligible, and is skipped."""


@cache
def _noise_bank(size: int) -> np.ndarray:
    """Precomputed noise that frames take slices of. Fresh noise would cost more than the rest of a frame."""
    return np.random.RandomState(0).standard_normal(size + _SPARE).astype(np.float32)


class Colours:
    """White balance, saturation, exposure and the tone curve."""

    def __init__(self, sensor: Sensor) -> None:
        red, blue = sensor.white_balance
        gains = np.exp2(np.array([red, 0, blue]) / 2.2)
        mix = sensor.saturation * np.eye(3) + (1 - sensor.saturation) * _GREY
        self._mix = None if (sensor.saturation, red, blue) == (1, 0, 0) else mix * gains / gains.max()
        # More exposure lifts the mid-tones and compresses the highlights, as a camera's tone curve does.
        light, gain = (np.arange(256) / 255) ** 2.2, 2**sensor.exposure_ev * gains.max() ** 2.2
        light = gain * light / (1 + max(gain - 1, 0) * light)
        curve = np.rint(255 * light ** (sensor.gamma / 2.2)).astype(np.uint8)
        self._curve = None if (curve == np.arange(256)).all() else curve

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        if self._mix is not None:
            rgb = cv2.transform(rgb, self._mix)
        return rgb if self._curve is None else cv2.LUT(rgb, self._curve)


def streak_px(turn_rad: np.ndarray, focal_px: np.ndarray, shutter_s: float, dt: float) -> np.ndarray:
    """(..., 2): how far the picture slides while the shutter is open, if the joints turn so much in `dt`."""
    return turn_rad * focal_px * (1, -1) * min(shutter_s / dt, 1)


@lru_cache(maxsize=1024)
def _streak(across: float, down: float) -> np.ndarray:
    """A motion blur kernel: a line of this extent, centred so that it does not shift the picture."""
    reach_x, reach_y = math.ceil(abs(across) / 2), math.ceil(abs(down) / 2)
    along = np.linspace(-0.5, 0.5, 16 * max(reach_x, reach_y))
    kernel = np.zeros((2 * reach_y + 1, 2 * reach_x + 1), np.float32)
    np.add.at(
        kernel,
        (np.rint(along * down).astype(int) + reach_y, np.rint(along * across).astype(int) + reach_x),
        1,
    )
    return kernel / kernel.sum()


def smeared(frame: np.ndarray, across_px: float, down_px: float) -> np.ndarray:
    if math.hypot(across_px, down_px) < _LEAST_STREAK_PX:
        return frame
    return cv2.filter2D(frame, -1, _streak(round(2 * across_px) / 2, round(2 * down_px) / 2))


class CameraModel:
    """Applies blur, colour changes, noise and JPEG loss. Call it on an episode's frames in order."""

    def __init__(self, sensor: Sensor, rig: Rig, size: tuple[int, int]) -> None:
        camera = rig.view.resized(size)
        self._sensor, self._colours = sensor, Colours(sensor)
        self._px_per_rad = streak_px(
            np.ones(2), np.array([camera.fx, camera.fy]), sensor.shutter_s, rig.dt
        ).tolist()
        self._sigma_px = sensor.defocus_rad * camera.fx, sensor.defocus_rad * camera.fy
        self._last_joint_pos: Pair | None = None
        self._size = size[0] * size[1] * 3
        self._random = random.Random(sensor.seed)
        levels = _noise_bank(self._size) * np.float32(255 * sensor.noise) + np.float32(sensor.brightness)
        # Two saturating uint8 passes are several times faster than one signed one.
        self._rise = cv2.convertScaleAbs(np.maximum(levels, 0)).ravel()
        self._fall = cv2.convertScaleAbs(np.minimum(levels, 0)).ravel()

    def __call__(self, frame: np.ndarray, joint_pos: Pair) -> np.ndarray:
        """The frame as the camera gives it. The one passed in may be changed."""
        frame = self._noisy(self._colours(self._blurred(frame, joint_pos)))
        if quality := self._sensor.jpeg_quality:
            jpeg = simplejpeg.encode_jpeg(frame, quality, colorsubsampling="420", fastdct=True)
            return simplejpeg.decode_jpeg(jpeg, fastdct=True, fastupsample=True)
        return frame

    def _blurred(self, frame: np.ndarray, joint_pos: Pair) -> np.ndarray:
        last, self._last_joint_pos = self._last_joint_pos or joint_pos, joint_pos
        across, down = (
            (now - was) * px for now, was, px in zip(joint_pos, last, self._px_per_rad, strict=True)
        )
        frame = smeared(frame, across, down)
        if (sigma := max(self._sigma_px)) >= _LEAST_SIGMA_PX:
            taps = 2 * round(1.8 * sigma) + 1
            frame = cv2.GaussianBlur(frame, (taps, taps), self._sigma_px[0], sigmaY=self._sigma_px[1])
        return frame

    def _noisy(self, frame: np.ndarray) -> np.ndarray:
        start = int(self._random.random() * _SPARE)
        window = slice(start, start + self._size)
        cv2.add(frame, self._rise[window].reshape(frame.shape), frame)
        return cv2.subtract(frame, self._fall[window].reshape(frame.shape), frame)
