VENV ?= .venv
PYTHON := $(VENV)/bin/python
INSTALL := $(VENV)/bin/uv pip install --quiet --compile-bytecode --python $(PYTHON) --constraint constraints.txt
REAL_DEPS :=

.PHONY: dataset dataset-check install test real-deps test-real test-all lint bench
.DEFAULT_GOAL := dataset

# ARGS takes flags, as in: make dataset ARGS="--episodes 1000 --frames jpeg"
dataset: install
	$(VENV)/bin/ocelot collect $(ARGS)

dataset-check: install
	$(VENV)/bin/ocelot check dataset

install: $(VENV)/.installed

$(VENV)/bin/uv:
	@python3 -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Ocelot needs Python 3.11 or later as python3")'
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/bin/uv
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(INSTALL) --editable '.[dev]'
	@touch $@

include $(sort $(wildcard infra/*.mk))

test: $(VENV)/.dev
	$(PYTHON) -m pytest --quiet --numprocesses 2 --dist worksteal

real-deps: $(VENV)/.dev $(REAL_DEPS)

# Three at a time, as many of these wait for servers and containers.
test-real: real-deps
	$(PYTHON) -m pytest --quiet --numprocesses 3 --dist loadfile -m real --durations 15

test-all: test test-real

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# docs/performance.md gives the figures, and what this needs.
bench: real-deps robosuite-env
	$(PYTHON) -m benchmarks.scale 3000 10
	$(PYTHON) -m benchmarks.scale 3000 10 1
	$(PYTHON) -m benchmarks.commands 100
	$(PYTHON) -m benchmarks.commands 1000
	$(PYTHON) -m benchmarks.features 20
	$(PYTHON) -m benchmarks.features 200
	$(PYTHON) -m benchmarks.gazebo 100
	$(PYTHON) -m benchmarks.gazebo 500 --frames jpeg --stock-frames 0
	$(PYTHON) -m benchmarks.reader 20
	$(PYTHON) -m benchmarks.reader 200
	$(PYTHON) -m benchmarks.export 50
	$(PYTHON) -m benchmarks.export 500
	$(PYTHON) -m benchmarks.curation 3000
	$(PYTHON) -m benchmarks.curation 20000
	$(PYTHON) -m benchmarks.videos $(OCELOT_TEST_DATA)/real/clips/two-turning.mp4 $(OCELOT_TEST_DATA)/real/yunet.onnx
	$(PYTHON) -m benchmarks.tracker 8
	$(PYTHON) -m benchmarks.tracker 80
	$(PYTHON) -m benchmarks.arm oracle 1000
	$(PYTHON) -m benchmarks.arm oracle 60 0.001
	$(PYTHON) -m benchmarks.arm flow 100
	$(PYTHON) -m benchmarks.arm flow 500 jpeg
	$(PYTHON) -m benchmarks.arm data 100
	$(PYTHON) -m benchmarks.arm lift 100 docs/images/arm-and-robosuite.jpg
	$(PYTHON) -m benchmarks.environment 200
	$(PYTHON) -m benchmarks.environment 2000
	$(PYTHON) -m benchmarks.environment 5 PickPlace-v0
	$(PYTHON) -m benchmarks.environment 50 PickPlace-v0
