"""The default rig, and one that differs from it in every figure."""

from ocelot.robot.config.rig_settings import make_rig

RIG = make_rig()
WIDE_SETTING = {
    "camera": {"fov_deg": 102, "size": [1280, 720], "rate_hz": 30, "height_m": 0.9},
    "frame": [448, 252],
    "pan_deg": [-90, 90],
    "tilt_deg": [-30, 60],
}
WIDE = make_rig(**WIDE_SETTING)
