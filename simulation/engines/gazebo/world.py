"""The world that a server starts with: the rig from its URDF, physics, and no scene."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from robot import rig
from simulation.engines.gazebo.sdf import document, element, with_attributes

NAME, RIG, FILE, TOPIC = "ocelot", "rig", "world.sdf", "/camera/image_raw"
_ROBOT_FILE = "rig.urdf"


def robot(size: tuple[int, int]) -> Element:
    """The rig's URDF, with a camera that draws the whole view at `size` after every step."""
    urdf = ElementTree.parse(rig.URDF).getroot()
    sensor = next(urdf.iterfind("gazebo/sensor"))
    lens, camera = next(sensor.iterfind("camera")), rig.CAMERA.resized(size)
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
    # DART ignores a joint's command within a step of a limit, and for good once past it. So the limits are
    # kept as on the robot, by clipping commands, and DART's own are moved out of reach.
    for limit in urdf.iterfind("joint/limit"):
        limit.attrib |= {"lower": "-1e6", "upper": "1e6", "velocity": "1e6"}
    return urdf


def system(name: str, **fields: object) -> Element:
    """One of Gazebo's system plugins, by a name such as `user-commands`."""
    full_name = f"gz::sim::systems::{name.title().replace('-', '')}"
    return with_attributes(element("plugin", name=full_name, **fields), filename=f"gz-sim-{name}-system")


def empty() -> Element:
    """Without gravity, so that a face stays where it is put."""
    include = element("include", uri=_ROBOT_FILE)
    ElementTree.SubElement(include, "name").text = RIG
    return element(
        "world",
        with_attributes(
            element("physics", name="lockstep", max_step_size=rig.DT, real_time_factor=0), type="dart"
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
