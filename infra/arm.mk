# The task `pick-place`: MuJoCo, the Panda's model, and the OpenGL that MuJoCo draws with.
.PHONY: arm arm-gl
arm: $(VENV)/.arm

$(VENV)/.arm: $(VENV)/.installed
	$(INSTALL) --editable '.[arm]'
	@touch $@

dataset: $(if $(findstring pick-place,$(ARGS) $(shell grep -s '^task: *pick-place' params.yaml)),arm)

REAL_DEPS += arm-gl

arm-gl: $(VENV)/.dev
	@$(PYTHON) -c 'from ocelot.simulation.picking.engine.opengl import make_current; make_current()' 2>/dev/null \
		|| { apt-get update -qq && apt-get install -qq --yes libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0; }

# For the benchmark alone. robosuite needs an older MuJoCo and NumPy.
.PHONY: robosuite-env
robosuite-env: .envs/robosuite/.ready

.envs/robosuite/.ready: | $(VENV)/bin/uv
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(VENV)/bin/uv pip install --quiet --python $(@D) robosuite==1.5.2 mujoco==3.3.7 numpy==1.26.4
	touch $@
