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

test-real: real-deps
	$(PYTHON) -m pytest --quiet --numprocesses 2 --dist loadfile -m real --durations 15

test-all: test test-real

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Each benchmark at the usual size, then at ten times that.
bench: real-deps
	$(PYTHON) -m benchmarks.commands 100
	$(PYTHON) -m benchmarks.commands 1000
	$(PYTHON) benchmarks/gazebo.py 50
	$(PYTHON) benchmarks/gazebo.py 500 --frames jpeg
	$(PYTHON) benchmarks/assets.py 4
	$(PYTHON) benchmarks/assets.py 40
	$(PYTHON) benchmarks/reader.py 20
	$(PYTHON) benchmarks/export.py 20
	$(PYTHON) benchmarks/tracker.py 20
