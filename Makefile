PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
# Written by the install that made the environment: cpu or gpu.
FLAVOUR := $(or $(shell cat $(VENV)/flavour 2>/dev/null),cpu)

# These have left the gpu extra. Each shares its files with another package, so uninstalling it would break that one.
RETIRED := $(wildcard $(addprefix $(VENV)/lib/python*/site-packages/,faiss_gpu-*.dist-info onnxruntime_gpu-*.dist-info))

.PHONY: demo test lint install install-gpu check-gpu docs constraints check-constraints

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
	npx --yes @biomejs/biome@2.6.12 lint --error-on-warnings $(shell find serve_apps -name '*.js')

install: $(VENV)/$(FLAVOUR).installed

install-gpu: $(VENV)/gpu.installed

$(VENV)/cpu.installed: pyproject.toml constraints/cpu.txt
	$(PYTHON) -m venv $(VENV)
	@# pip honours pip's own settings, which may name a source of torch's small CPU build.
	$(BIN)/pip install --quiet --constraint constraints/cpu.txt uv torch
	$(UV) --constraint constraints/cpu.txt --editable '.[cpu,dev]'
	echo cpu > $(VENV)/flavour && touch $@

$(VENV)/gpu.installed: pyproject.toml constraints/gpu.txt
	@# A CPU environment is replaced too, since it has another torch, with other CUDA libraries or none.
	$(PYTHON) -m venv $(if $(filter cpu,$(FLAVOUR))$(RETIRED),--clear) $(VENV)
	$(BIN)/pip install --quiet uv
	$(UV) --constraint constraints/gpu.txt --editable '.[gpu,dev]'
	echo gpu > $(VENV)/flavour && touch $@

# It looks at the cards before it installs anything, so it does not depend on install-gpu.
check-gpu:
	$(PYTHON) -m jobs.gpu_check --venv $(VENV) $(ARGS)

build/archive: examples/archive.py | install
	$(BIN)/python examples/archive.py $@ && touch $@

docs: install
	$(BIN)/python docs/write_commands.py

# Pins what is installed for the CPU. The GPU set keeps the pins that still hold, unless ARGS=--upgrade.
constraints: $(VENV)/cpu.installed
	$(BIN)/uv pip freeze --quiet --exclude-editable --exclude pip --python $(BIN)/python | sed 's/+cpu$$//' > constraints/cpu.txt
	$(BIN)/uv pip compile --quiet --no-header --no-annotate pyproject.toml --extra gpu --extra dev \
		--universal --python-version 3.11 --output-file constraints/gpu.txt $(ARGS)

check-constraints: install
	$(BIN)/python constraints/check.py
