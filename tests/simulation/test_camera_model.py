import cv2
import numpy as np
import pytest

from ocelot.simulation.following.world.scenario import Sensor
from ocelot.simulation.following.world.sensor import CameraModel
from tests.support.rigs import RIG


def camera(size=RIG.frame, **settings):
    return CameraModel(Sensor(**{"noise": 0, "brightness": 0, "seed": 1} | settings), RIG, size)


def flat(*colour):
    return np.full((224, 224, 3), colour, np.uint8)


def spread(frame):
    """A spot's centre, its standard deviations across and down, and their covariance."""
    moments = cv2.moments(frame[..., 1])
    x, y, xx, yy, xy = (moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu02", "mu11"))
    return (x, y), (xx**0.5, yy**0.5), xy


def spot(size=RIG.frame):
    frame = np.zeros((size[1], size[0], 3), np.uint8)
    frame[100, 100] = 255
    return frame


def test_it_adds_its_brightness_and_fresh_noise_to_each_frame():
    model = camera(noise=0.015, brightness=-12)
    first, second = (model(flat(100), (0, 0)).astype(float).ravel() for _ in range(2))
    assert (first.mean(), first.std()) == pytest.approx((88, 0.015 * 255), abs=0.06)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02


def test_without_settings_it_changes_nothing_however_the_joints_turn():
    picture, model = np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8), camera()
    assert all(np.array_equal(model(picture.copy(), (pan, 0)), picture) for pan in (0, 0.3))


@pytest.mark.parametrize(
    ("settings", "before", "after"),
    [
        ({"exposure_ev": -1}, (200, 200, 200), (146, 146, 146)),  # 200 / 2 ** (1 / 2.2)
        ({"exposure_ev": 1}, (30, 30, 30), (41, 41, 41)),
        ({"exposure_ev": 1}, (240, 240, 240), (247, 247, 247)),  # short of white
        ({"gamma": 2}, (51, 51, 51), (10, 10, 10)),
        ({"saturation": 0}, (200, 0, 0), (60, 60, 60)),
        ({"white_balance": (0, -1)}, (100, 100, 100), (100, 100, 73)),
    ],
)
def test_colours(settings, before, after):
    assert camera(**settings)(flat(*before), (0, 0))[0, 0] == pytest.approx(after, abs=1)


@pytest.mark.parametrize("size", [RIG.frame, RIG.view.size])
def test_motion_blur_is_as_long_as_the_turn_while_the_shutter_is_open(size):
    """At 3 rad/s and 20 ms that is 0.06 rad. A line's standard deviation is its length over root 12."""
    model, lens = camera(size, shutter_s=0.02), RIG.view.resized(size)
    assert spread(model(spot(size), (0.1, 0)))[1] == (0, 0)
    centre, deviations, _ = spread(model(spot(size), (0.3, 0)))
    assert centre == pytest.approx((100, 100), abs=0.01)
    assert deviations == pytest.approx((0.06 * lens.fx / 12**0.5, 0), rel=0.06)
    # Turning left and down slides the picture right and up.
    assert spread(model(spot(size), (0.4, 0.1)))[2] < -1


def test_defocus_covers_the_same_angle_across_and_down():
    centre, deviations, _ = spread(camera(defocus_rad=0.005)(spot(), (0, 0)))
    assert centre == pytest.approx((100, 100), abs=0.01)
    assert deviations == pytest.approx((0.005 * 185.7, 0.005 * 247.6), rel=0.15)


def test_lower_quality_loses_more():
    picture = cv2.GaussianBlur(
        np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8), (0, 0), 1
    )
    poor, fair = (cv2.PSNR(camera(jpeg_quality=q)(picture.copy(), (0, 0)), picture) for q in (30, 90))
    assert 20 < poor < fair < 50
