# The robot's nodes (target `robot`), and the simulator on top of them (`planar`, `gazebo`).
ARG ROS_IMAGE=ros:jazzy
ARG MAMBA_IMAGE=mambaorg/micromamba:2.3.2

FROM ${ROS_IMAGE} AS robot
ARG APT_PACKAGES="python3-venv ros-jazzy-web-video-server"
RUN apt-get update \
 && apt-get install -y --no-install-recommends ${APT_PACKAGES} \
 && rm -rf /var/lib/apt/lists/*
COPY infra/robot-requirements.txt /tmp/
RUN python3 -m venv --system-site-packages /opt/venv \
 && /opt/venv/bin/pip install --no-cache-dir -r /tmp/robot-requirements.txt
# PYTHONSAFEPATH: the working folder is the owner's checkout, which is there for its files, not its code.
ENV PATH=/opt/venv/bin:${PATH} PYTHONPATH=/opt/ocelot PYTHONSAFEPATH=1 PYTHONUNBUFFERED=1 OPENBLAS_NUM_THREADS=1
COPY robot /opt/ocelot/robot
ENTRYPOINT ["/ros_entrypoint.sh", "python3", "-m", "robot.network"]

FROM robot AS planar
COPY infra/robot-sim-requirements.txt /tmp/
RUN pip install --no-cache-dir -r /tmp/robot-requirements.txt -r /tmp/robot-sim-requirements.txt
COPY ocelot_data /opt/ocelot/ocelot_data
COPY simulation /opt/ocelot/simulation

FROM ${MAMBA_IMAGE} AS harmonic
USER root
COPY infra/environment.yml /tmp/
RUN micromamba create -y -p /opt/gazebo -f /tmp/environment.yml

FROM planar AS gazebo
COPY --from=harmonic /opt/gazebo /opt/gazebo
ENV OCELOT_GAZEBO=/opt/gazebo
