# picamera2 on Raspberry Pi OS's own packages, which its libcamera binding is built for.
ARG DEBIAN_IMAGE=debian:bookworm-slim

FROM ${DEBIAN_IMAGE} AS server
COPY robot/state.py /opt/ocelot/ocelot/robot/
COPY robot/hardware/picamera.py /opt/ocelot/ocelot/robot/hardware/

FROM server
ARG PI_ARCHIVE=https://archive.raspberrypi.com/debian
# Each install follows an upgrade, so that new packages do not meet the base image's older libraries.
RUN export DEBIAN_FRONTEND=noninteractive \
 && apt-get update \
 && apt-get dist-upgrade -y --no-install-recommends \
 && apt-get install -y --no-install-recommends ca-certificates curl \
 && curl -fsSL -o /etc/apt/keyrings/raspberrypi.asc ${PI_ARCHIVE}/raspberrypi.gpg.key \
 && echo "deb [signed-by=/etc/apt/keyrings/raspberrypi.asc] ${PI_ARCHIVE} bookworm main" \
    > /etc/apt/sources.list.d/raspberrypi.list \
 && apt-get update \
 && apt-get dist-upgrade -y --no-install-recommends -o Dpkg::Options::=--force-confnew \
 && apt-get install -y --no-install-recommends python3-picamera2 libcamera-ipa \
 && rm -rf /var/lib/apt/lists/*
