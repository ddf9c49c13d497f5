"""All that needs MuJoCo. The rest of the task imports this only to simulate or draw."""

ENGINE = "mujoco"
INSTALL = "install Ocelot's `arm` extra: `make arm`, or pip install -e '.[arm]'"
