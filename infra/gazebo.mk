# Gazebo Harmonic: in an environment of its own, in the worker's image, and in a window.
GAZEBO := .envs/gazebo

.PHONY: sim-env sim-build sim-gui
sim-env: $(GAZEBO)/.ready

REAL_DEPS += sim-env

$(GAZEBO)/.ready: infra/environment.yml
	@command -v micromamba >/dev/null || { echo "sim-env needs micromamba on PATH; docs/gazebo.md has the other ways" >&2; exit 2; }
	rm -rf $(GAZEBO)
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(GAZEBO)" --file $<
	touch $@

sim-build: $(VENV)/.installed
	$(if $(BASE_IMAGE),OCELOT_BASE_IMAGE="$(BASE_IMAGE)") $(PYTHON) -m ocelot.tasks.workers.image

sim-gui: $(VENV)/.installed $(if $(OCELOT_GAZEBO),,sim-env)
	$(PYTHON) -m ocelot.simulation.following.engines.gazebo.window $(if $(EPISODE),--episode $(EPISODE)) $(if $(SEED),--seed $(SEED))
