# The shard worker, for every task and engine. tasks/workers/image.py builds it: `make sim-build`.
# The base needs only `micromamba` on its PATH.
ARG BASE_IMAGE=mambaorg/micromamba:2.3.2
FROM ${BASE_IMAGE}
USER root
ENV PATH=/opt/python/bin:${PATH} PYTHONPATH=/opt/ocelot PYTHONSAFEPATH=1 PYTHONUNBUFFERED=1 \
    OPENBLAS_NUM_THREADS=1 OCELOT_GAZEBO=/opt/gazebo NVIDIA_DRIVER_CAPABILITIES=graphics,utility
ENTRYPOINT []

COPY infra/environment.yml /opt/
# Some storage drivers visit every file again for each later layer, so the headers and manuals go.
RUN micromamba create --quiet --yes --prefix /opt/gazebo --file /opt/environment.yml \
 && micromamba clean --quiet --yes --force-pkgs-dirs \
 && cd /opt/gazebo \
 && rm -rf include lib/cmake lib/pkgconfig share/doc share/man share/terminfo

# The caller's Python and wheels, so that an episode's bytes are the same inside and outside.
ARG PYTHON=3.11 REQUIREMENTS
# micromamba aborts on the root prefix that the clean above has emptied, so it gets a new one.
RUN MAMBA_ROOT_PREFIX=/tmp/mamba micromamba create --quiet --yes --prefix /opt/python \
      --override-channels -c conda-forge python=${PYTHON} pip \
 && rm -rf /tmp/mamba \
 && python -m pip install --quiet --no-cache-dir ${REQUIREMENTS}

# For `--gpu`: Docker's plain device hook mounts NVIDIA's EGL library, but not the file that tells EGL of it.
RUN mkdir -p /usr/share/glvnd/egl_vendor.d \
 && echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "libEGL_nvidia.so.0"}}' \
    > /usr/share/glvnd/egl_vendor.d/10_nvidia.json

# MuJoCo draws with the Mesa that Gazebo's environment already holds.
RUN cd /opt/gazebo/lib \
 && ln -s $PWD/libEGL.so.1 $PWD/libOpenGL.so.0 $PWD/libGLdispatch.so.0 /usr/local/lib \
 && ldconfig \
 && mkdir /opt/egl \
 && sed "s|libEGL_mesa|$PWD/&|" ../share/glvnd/egl_vendor.d/50_mesa.json > /opt/egl/50_mesa.json
ENV __EGL_VENDOR_LIBRARY_DIRS=/usr/share/glvnd/egl_vendor.d:/opt/egl

COPY . /opt/ocelot
