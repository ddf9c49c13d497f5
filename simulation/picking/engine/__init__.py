"""The code that needs MuJoCo. The rest of the task imports it only to simulate or render."""

ENGINE = "mujoco"
INSTALL = "install Ocelot's `arm` extra: `make arm`, or pip install -e '.[arm]'"
