"""The world that a server starts with: the rig from its URDF, physics, and no scene."""

import math
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ocelot.robot.config.urdf import SHIPPED
from ocelot.robot.rig import Rig
from ocelot.simulation.following.engines.gazebo.sdf import document, element, with_attributes

NAME, RIG, FILE, TOPIC = "ocelot", "rig", "world.sdf", "/camera/image_raw"
_ROBOT_FILE = "rig.urdf"


def robot(rig: Rig, size: tuple[int, int], visible: bool = False) -> Element:
    """The shipped URDF with this rig's parameters, and a camera that renders at `size` on every step.

    Unless `visible`, its visuals are removed, so that a wide lens does not see its own stand.
    """
    urdf, height_m = ElementTree.parse(SHIPPED).getroot(), rig.camera.height_m
    next(urdf.iterfind("joint[@name='pan_joint']/origin")).set("xyz", f"0 0 {height_m}")
    for stand in urdf.iterfind("link[@name='base_link']/*[geometry]"):
        next(stand.iter("origin")).set("xyz", f"0 0 {0.475 * height_m}")
        next(stand.iter("box")).set("size", f"0.03 0.03 {0.95 * height_m}")
    for link in () if visible else urdf.iterfind("link[visual]"):
        link.remove(next(link.iterfind("visual")))
    sensor = next(urdf.iterfind("gazebo/sensor"))
    lens, camera = next(sensor.iterfind("camera")), rig.view.resized(size)
    next(lens.iterfind("horizontal_fov")).text = str(math.radians(rig.camera.fov_deg))
    next(lens.iterfind("clip/near")).text = str(min(0.1, height_m / 8))
    for parent, tag in (sensor, "update_rate"), (sensor, "topic"), (lens, "image"):
        parent.remove(next(parent.iterfind(tag)))
    sensor.extend(element("sensor", update_rate=0, topic=TOPIC))
    width, height = size
    lens.append(element("image", width=width, height=height, format="R8G8B8", anti_aliasing=0))
    # Gazebo measures the principal point from the picture's corner, not from the first pixel's centre.
    lens.append(
        element(
            "lens", intrinsics={"fx": camera.fx, "fy": camera.fy, "cx": width / 2, "cy": height / 2, "s": 0}
        )
    )
    # DART ignores a joint's command within a step of a limit, and permanently once past it. So move DART's
    # limits out of reach, and enforce the real ones by clipping commands, as on the robot.
    for limit in urdf.iterfind("joint/limit"):
        limit.attrib |= {"lower": "-1e6", "upper": "1e6", "velocity": "1e6"}
    return urdf


def system(name: str, **fields: object) -> Element:
    """One of Gazebo's system plugins, by a name such as `user-commands`."""
    full_name = f"gz::sim::systems::{name.title().replace('-', '')}"
    return with_attributes(element("plugin", name=full_name, **fields), filename=f"gz-sim-{name}-system")


def empty(rig: Rig) -> Element:
    """The world without a scene. It has no gravity, so that faces stay where they are placed."""
    include = element("include", uri=_ROBOT_FILE)
    ElementTree.SubElement(include, "name").text = RIG
    return element(
        "world",
        with_attributes(
            element("physics", name="lockstep", max_step_size=rig.dt, real_time_factor=0), type="dart"
        ),
        system("physics"),
        system("user-commands"),
        system("sensors", render_engine="ogre2"),
        include,
        name=NAME,
        gravity=(0, 0, 0),
        scene={"ambient": (1, 1, 1, 1), "background": (0, 0, 0, 1), "shadows": 0, "grid": 0},
    )


def write(folder: Path, world: Element, urdf: Element) -> None:
    (folder / FILE).write_text(document(world), "utf-8")
    ElementTree.ElementTree(urdf).write(folder / _ROBOT_FILE)
