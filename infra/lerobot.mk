# LeRobot and PyTorch, which the exports and the reader are tested against. LeRobot needs Python 3.12,
# and conda-forge's CPU build of PyTorch is half the size of PyPI's.
LEROBOT := .envs/lerobot

.PHONY: lerobot-env
lerobot-env: $(LEROBOT)/.ready

REAL_DEPS += lerobot-env

$(LEROBOT)/.ready: infra/lerobot-requirements.txt | $(VENV)/.dev
	rm -rf $(LEROBOT)
	micromamba create --quiet --yes --prefix $(abspath $(LEROBOT)) --override-channels -c conda-forge \
		python=3.12 'pytorch=2.10.*=cpu*' 'torchvision=0.25.*=cpu*' 'torchcodec=0.10.*=cpu*'
	$(VENV)/bin/uv pip install --quiet --python $(LEROBOT)/bin/python -r $<
	touch $@
