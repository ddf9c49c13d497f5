# The robot's nodes (target `robot`), and the simulator beside them (`planar`, `gazebo`). compose.yaml runs them.
ARG ROS_IMAGE=ros:jazzy
ARG MAMBA_IMAGE=mambaorg/micromamba:2.3.2

FROM ${ROS_IMAGE} AS libraries
# PYTHONSAFEPATH: the working folder is the owner's checkout, which is there for its files, not its code.
ENV PATH=/opt/venv/bin:${PATH} PYTHONPATH=/opt/ocelot PYTHONSAFEPATH=1 PYTHONUNBUFFERED=1 OPENBLAS_NUM_THREADS=1
COPY infra/robot-requirements.txt infra/robot-sim-requirements.txt /opt/
# The upgrade comes first: ROS keeps no ABI between its releases of packages, and the base image lags behind them.
RUN export DEBIAN_FRONTEND=noninteractive \
 && apt-get update \
 && apt-get dist-upgrade -y --no-install-recommends \
 && apt-get install -y --no-install-recommends python3-venv ros-jazzy-web-video-server \
 && rm -rf /var/lib/apt/lists/* \
 && python3 -m venv --system-site-packages /opt/venv \
 && /opt/venv/bin/pip install --no-cache-dir -r /opt/robot-requirements.txt

FROM libraries AS robot
COPY src/ocelot/__init__.py /opt/ocelot/ocelot/
COPY robot /opt/ocelot/ocelot/robot

FROM libraries AS planar
RUN pip install --no-cache-dir -r /opt/robot-requirements.txt -r /opt/robot-sim-requirements.txt
COPY src/ocelot/__init__.py /opt/ocelot/ocelot/
COPY robot /opt/ocelot/ocelot/robot
COPY simulation /opt/ocelot/ocelot/simulation
COPY ocelot_data /opt/ocelot/ocelot_data

FROM ${MAMBA_IMAGE} AS harmonic
USER root
COPY infra/environment.yml /opt/
RUN micromamba create --quiet --yes --prefix /opt/gazebo --file /opt/environment.yml \
 && micromamba clean --quiet --yes --force-pkgs-dirs \
 && rm -rf /opt/gazebo/include

FROM planar AS gazebo
ENV OCELOT_GAZEBO=/opt/gazebo
COPY --from=harmonic /opt/gazebo /opt/gazebo
