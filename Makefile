PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
# Written by the install that made the environment: cpu or gpu.
FLAVOUR := $(or $(shell cat $(VENV)/flavour 2>/dev/null),cpu)

.PHONY: demo test lint install install-gpu docs constraints

demo: install build/archive
	$(BIN)/pecia run build/archive --corpus build/corpus
	$(BIN)/pecia ask "Why was the fog bell rung by hand?" --corpus build/corpus

test: install
	$(BIN)/pecia models pull
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/$(FLAVOUR).installed

install-gpu: $(VENV)/gpu.installed

$(VENV)/cpu.installed: pyproject.toml constraints/cpu.txt
	$(PYTHON) -m venv $(VENV)
	@# pip honours pip's own settings, which may name a source of torch's small CPU build.
	$(BIN)/pip install --quiet --constraint constraints/cpu.txt uv torch
	$(UV) --constraint constraints/cpu.txt --editable '.[cpu,dev]'
	echo cpu > $(VENV)/flavour && touch $@

$(VENV)/gpu.installed: pyproject.toml constraints/gpu.txt
	@# A CPU environment is replaced, since the two FAISS builds must never meet.
	$(PYTHON) -m venv $(if $(filter cpu,$(FLAVOUR)),--clear) $(VENV)
	$(BIN)/pip install --quiet uv
	$(UV) --constraint constraints/gpu.txt --excludes constraints/gpu-excludes.txt --editable '.[gpu,dev]'
	echo gpu > $(VENV)/flavour && touch $@

build/archive: examples/archive.py | install
	$(BIN)/python examples/archive.py $@ && touch $@

docs: install
	$(BIN)/python docs/write_commands.py

# Pins what is installed for the CPU, and resolves the GPU set afresh.
constraints: $(VENV)/cpu.installed
	$(BIN)/uv pip freeze --quiet --exclude-editable --exclude pip --python $(BIN)/python | sed 's/+cpu$$//' > constraints/cpu.txt
	$(BIN)/uv pip compile --quiet --no-header --no-annotate pyproject.toml --extra gpu --extra dev \
		--excludes constraints/gpu-excludes.txt --python-version 3.11 --python-platform x86_64-manylinux_2_34 > constraints/gpu.txt
