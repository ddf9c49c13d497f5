"""Reads a rig's parameters from a URDF file."""

import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ocelot.robot.errors import RobotError
from ocelot.robot.rig import JOINT_NAMES

SHIPPED = Path(__file__).parents[1] / "rig.urdf"
_MAX_BYTES = 5_000_000
_AXES = {"pan": (0, 0, 1), "tilt": (0, 1, 0)}


def read_urdf(path: Path) -> dict[str, Any]:
    """The settings that the file gives, nested as `rig:` has them."""
    try:
        with path.open("rb") as file:
            text = file.read(_MAX_BYTES + 1)
        if len(text) > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES:,} bytes")
        return _figures(ElementTree.fromstring(text.lstrip()))
    except OSError as error:
        raise RobotError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, LookupError, ElementTree.ParseError) as error:
        raise RobotError(
            f"cannot take the rig from {path}: {error}; mend it, or give the figures under `rig:` instead"
        ) from error


def _figures(robot: Element) -> dict[str, Any]:
    joints = {joint.get("name"): joint for joint in robot.iterfind("joint")}
    if missing := [name for name in JOINT_NAMES if name not in joints]:
        raise ValueError(f"it has no joint named {missing[0]}")
    figures: dict[str, Any] = {
        "camera": _camera(robot) | {"height_m": _height_m(robot, joints["tilt_joint"])}
    }
    speeds = []
    for name, usual_axis in _AXES.items():
        joint = joints[f"{name}_joint"]
        axis = _vector(joint, "axis", "xyz", "1 0 0")
        if tuple(round(abs(part), 3) for part in axis) != usual_axis:
            raise ValueError(f"{name}_joint does not turn about {' '.join(map(str, usual_axis))}")
        limit = {key: _number(value) for each in joint.iterfind("limit") for key, value in each.items()}
        if limit.keys() >= {"lower", "upper"}:
            sense = round(sum(axis))
            figures[f"{name}_deg"] = sorted(sense * _degrees(limit[end]) for end in ("lower", "upper"))
        speeds.append(limit.get("velocity"))
    if all(speeds):
        figures["speed_rad_s"] = min(filter(None, speeds))
    return figures


def _camera(robot: Element) -> dict[str, Any]:
    sensors = robot.findall("gazebo/sensor[camera]")
    if len(sensors) > 1:
        raise ValueError("it has several cameras")
    paths = "update_rate", "camera/horizontal_fov", "camera/image/width", "camera/image/height"
    rate, fov, width, height = (
        _number(text) if sensors and (text := sensors[0].findtext(path)) else None for path in paths
    )
    figures = {
        "rate_hz": rate,
        "fov_deg": fov and _degrees(fov),
        "size": width and height and (width, height),
    }
    return {name: figure for name, figure in figures.items() if figure}


def _height_m(robot: Element, tilt: Element) -> float:
    """Return the tilt axis's height above the root link. The camera is assumed to lie on both axes."""
    by_child = {
        child.get("link"): joint for joint in robot.iterfind("joint") for child in joint.iter("child")
    }
    height, chain = 0.0, [tilt]
    for joint in chain:
        if any(abs(angle) > 1e-3 for angle in _vector(joint, "origin", "rpy")):
            raise ValueError(f"the origin of {joint.get('name')} is rotated")
        height += _vector(joint, "origin", "xyz")[2]
        below = (by_child.get(parent.get("link")) for parent in joint.iter("parent"))
        chain += [each for each in below if each is not None and each not in chain]
    return round(height, 6)


def _vector(joint: Element, tag: str, attribute: str, default: str = "0 0 0") -> tuple[float, float, float]:
    text = next((each.get(attribute, default) for each in joint.iterfind(tag)), default)
    if len(parts := text.split()) != 3:
        raise ValueError(f"the {tag} of {joint.get('name')} is not three numbers")
    x, y, z = map(_number, parts)
    return x, y, z


def _number(text: str) -> float:
    if "${" in text:
        raise ValueError("it holds xacro expressions, which `xacro` must expand first")
    return float(text)


def _degrees(radians: float) -> float:
    """Convert to degrees and round, so that 1.5708 gives exactly 90."""
    return round(math.degrees(radians), 2)
