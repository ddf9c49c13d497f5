# Stands in for ros:jazzy where no image can be pulled: Python, rclpy, /ros_entrypoint.sh, and an empty
# web_video_server package. One step that leaves few files, since some storage drivers visit them all for each layer.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY robot-test-requirements.txt /opt/
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv \
 && python3 -m venv /opt/ros \
 && /opt/ros/bin/pip install --no-cache-dir --no-compile -r /opt/robot-test-requirements.txt 'numpy<2' \
 && /opt/ros/bin/pip uninstall -y numpy setuptools pip \
 && rm -rf /opt/ros/include /opt/ros/share/*/cmake /opt/ros/share/*/environment \
    /usr/share/doc /usr/share/locale /usr/share/zoneinfo \
 && printf '%s\n' '#!/bin/sh' \
    "export PYTHONPATH=$(echo /opt/ros/lib/python3*/site-packages):\$PYTHONPATH" \
    "export LD_LIBRARY_PATH=/opt/ros/lib$(printf ':%s' /opt/ros/lib/python3*/site-packages/ros_*.libs)" \
    'exec "$@"' > /ros_entrypoint.sh \
 && chmod +x /ros_entrypoint.sh \
 && mkdir -p /tmp/empty/DEBIAN \
 && printf '%s\n' 'Package: ros-jazzy-web-video-server' 'Version: 0' 'Architecture: all' 'Maintainer: none' \
    'Description: empty' > /tmp/empty/DEBIAN/control \
 && dpkg-deb --build /tmp/empty && dpkg --install /tmp/empty.deb
