# Stands in for ros:jazzy where no image can be pulled: Python, rclpy, /ros_entrypoint.sh, an empty
# web_video_server package, and an empty rclcpp package that lags behind its archive.
# One step that leaves few files, since some storage drivers visit them all for each layer.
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
 && mkdir -p /tmp/empty/DEBIAN /opt/archive && cd /opt/archive \
 && empty() { printf '%s\n' "Package: ros-jazzy-$1" "Version: $2" 'Architecture: all' 'Maintainer: none' \
    'Description: empty' > /tmp/empty/DEBIAN/control && dpkg-deb --build /tmp/empty "$1-$2.deb"; } \
 && empty web-video-server 0 && empty rclcpp 0 && dpkg --install ./*.deb \
 && empty rclcpp 1 \
 && { dpkg-deb --field rclcpp-1.deb; printf '%s\n' 'Filename: ./rclcpp-1.deb' "Size: $(stat -c %s rclcpp-1.deb)" \
    "SHA256: $(sha256sum < rclcpp-1.deb | cut -c -64)"; } > Packages \
 && echo 'deb [trusted=yes] file:/opt/archive ./' > /etc/apt/sources.list.d/stand-in.list
