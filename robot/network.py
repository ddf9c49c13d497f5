"""Keeps ROS on loopback unless `ROS_NETWORK=lan`. For other tools: `python -m robot.network COMMAND`."""

import os
import sys
from pathlib import Path


def ros_environment() -> dict[str, str]:
    # The discovery range LOCALHOST is not enough: it still listens on every interface.
    profile = "lan" if os.environ.get("ROS_NETWORK") == "lan" else "loopback"
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).with_name("dds") / f"{profile}.xml"),
    }


if __name__ == "__main__":
    os.execvpe(sys.argv[1], sys.argv[1:], os.environ | ros_environment())
