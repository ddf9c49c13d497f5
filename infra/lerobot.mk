# LeRobot and PyTorch, which the exports and the reader are tested against. LeRobot needs Python 3.12,
# and conda-forge's CPU build of PyTorch is half the size of PyPI's.
LEROBOT := .envs/lerobot

.PHONY: lerobot-env
lerobot-env: $(LEROBOT)/.ocelot .envs/ros-lerobot/.ready

REAL_DEPS += lerobot-env

$(LEROBOT)/.ready: infra/lerobot-requirements.txt | $(VENV)/.dev
	rm -rf $(LEROBOT)
	micromamba create --quiet --yes --prefix $(abspath $(LEROBOT)) --override-channels -c conda-forge \
		python=3.12 'pytorch=2.10.*=cpu*' 'torchvision=0.25.*=cpu*' 'torchcodec=0.10.*=cpu*'
	$(VENV)/bin/uv pip install --quiet --python $(LEROBOT)/bin/python -r $<
	touch $@

# Ocelot beside LeRobot, as docs/lerobot.md installs it. LeRobot needs an older PyAV than the other tests run on,
# and NumPy stays the one that conda-forge's PyTorch came with. The import compiles just what the tests load.
$(LEROBOT)/.ocelot: pyproject.toml constraints.txt $(LEROBOT)/.ready
	grep -vE '^(av|numpy)==' constraints.txt | $(VENV)/bin/uv pip install --quiet --python $(LEROBOT)/bin/python \
		--constraint - -r infra/lerobot-requirements.txt --editable '.[arm,bags,lerobot]'
	PYTHONDONTWRITEBYTECODE= $(LEROBOT)/bin/python -c \
		'import lerobot.scripts.lerobot_train, ocelot.flows.collect, ocelot.flows.evaluate, ocelot.robot.bags.files'
	touch $@

# rclpy on top of that, in a layer of its own, as these builds restart every Python in their environment.
.envs/ros-lerobot/.ready: infra/robot-test-requirements.txt $(LEROBOT)/.ready
	$(LEROBOT)/bin/python -m venv --clear --without-pip --system-site-packages $(@D)
	$(VENV)/bin/uv pip install --quiet --python $(@D) -r $< 'numpy<2.6'
	touch $@
