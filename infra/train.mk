# From a fresh clone to a trained policy. If it is stopped, the same command resumes. See docs/training.md.
.PHONY: policy
policy: policy/vla.onnx

COLLECT_LESSONS := $(VENV)/bin/ocelot collect --frames jpeg --no-push

# Most of PyTorch is never imported, so it is not compiled in advance.
$(VENV)/.train: $(VENV)/.installed infra/train-requirements.txt
	$(filter-out --compile-bytecode,$(INSTALL)) --constraint infra/train-requirements.txt --editable '.[train]'
	@touch $@

policy/lessons: | $(VENV)/.installed
	$(COLLECT_LESSONS) --episodes 4800 --seconds 1 --output policy/scenes
	$(COLLECT_LESSONS) --episodes 3200 --seconds 0.2 --labels attribute,missing --seed 1 --output policy/looks
	$(VENV)/bin/ocelot merge $@ policy/scenes policy/looks

policy/vla.onnx: | $(VENV)/.train policy/lessons
	$(PYTHON) examples/train_vla.py policy/lessons $@ --frames 8000 --cache policy/features

# examples/train_policy.py is tested in the LeRobot environment, which already holds PyTorch.
.PHONY: train-env
train-env: $(LEROBOT)/.train

REAL_DEPS += train-env

$(LEROBOT)/.train: infra/train-requirements.txt $(LEROBOT)/.ocelot
	$(VENV)/bin/uv pip install --quiet --python $(LEROBOT)/bin/python -r $<
	touch $@
