PYTHON ?= python3
BIN = .venv/bin
LAST_RELEASE = b79d99c

# pip compiles no bytecode here, and each process that imports PyTorch is slow without it.
export PYTHONDONTWRITEBYTECODE =

.PHONY: demo test test-slow test-browser lint docs reference notebook bench soak install

# The cores that this process may use, up to four. macOS has no affinity.
CORES = import os; print(min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()))

demo: install
	$(BIN)/hearts train --minutes 2 --seed 0 --out runs/demo --overwrite \
		--workers $$($(BIN)/python -c '$(CORES)')

PYTEST = $(BIN)/pytest -n 2 --dist loadfile $(addprefix --ignore tests/,browser installed integrations gpu)

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

# Needs `chromium` on PATH.
test-browser: install
	$(BIN)/pytest tests/browser

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tools/check_api.py $(LAST_RELEASE)

docs: install
	$(BIN)/mkdocs build --strict

notebook: install
	$(BIN)/python tools/notebook.py

reference: install
	$(BIN)/python -m tools.reference

bench: install
	$(BIN)/hearts bench
	$(BIN)/python -m tests.benchmarks.startup
	$(BIN)/python -m tests.benchmarks.scaling
	$(BIN)/python -m tests.benchmarks.interrupt
	$(BIN)/python -m tests.benchmarks.dataset
	$(BIN)/python -m tests.benchmarks.concurrency

soak: install
	$(BIN)/python -m tests.benchmarks.soak

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e ".[dev,train]"
	touch $@

include *.mk
