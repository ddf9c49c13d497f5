# What the robot's tests need: rclpy in an environment of its own, and Compose v2 or later.
.PHONY: robot-env
robot-env: .envs/ros/.ready .envs/compose/bin/docker-compose

REAL_DEPS += robot-env

ROBOT_REQUIREMENTS := $(addprefix infra/robot-,requirements.txt sim-requirements.txt test-requirements.txt)

.envs/ros/.ready: $(ROBOT_REQUIREMENTS) | $(VENV)/.dev
	$(VENV)/bin/python -m venv --clear --without-pip .envs/ros
	$(VENV)/bin/uv pip install --quiet --compile-bytecode --python .envs/ros $(addprefix -r ,$(ROBOT_REQUIREMENTS))
	touch $@

.envs/compose/bin/docker-compose:
	micromamba create --quiet --yes --prefix $(abspath .envs/compose) --override-channels -c conda-forge 'docker-compose>=2.24'
