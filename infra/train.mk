# examples/train_policy.py is tested in the LeRobot environment, which already holds PyTorch.
.PHONY: train-env
train-env: $(LEROBOT)/.train

REAL_DEPS += train-env

$(LEROBOT)/.train: infra/train-requirements.txt $(LEROBOT)/.ocelot
	$(VENV)/bin/uv pip install --quiet --python $(LEROBOT)/bin/python -r $<
	touch $@
