# The task `pick-place`: MuJoCo, the Panda's model, and the OpenGL that MuJoCo draws with.
.PHONY: arm arm-gl
arm: $(VENV)/.arm

$(VENV)/.arm: $(VENV)/.installed
	$(INSTALL) --editable '.[arm]'
	@touch $@

REAL_DEPS += arm-gl

arm-gl: $(VENV)/.dev
	@$(PYTHON) -c 'from ocelot.simulation.picking.engine.opengl import make_current; make_current()' 2>/dev/null \
		|| { apt-get update -qq && apt-get install -qq --yes libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0; }
