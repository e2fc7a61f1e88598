PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
PHONE_LIBRARY := .venv-phones/.ready

# Tests start thousands of Python processes, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup phone-library demo quick test test-swift lint format generate bench soak

setup: $(READY)

$(READY): requirements-dev.txt constraints.txt modules/tool-device-debugger/pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements-dev.txt -c constraints.txt
	@# Before Python 3.12 a venv comes with it, and it slows the start of every Python there.
	$(BIN)/uv pip uninstall --quiet --python $(BIN)/python setuptools
	touch $@

# pymobiledevice3, for the tests against a fake phone. It is GPL-3, so it stays out of .venv.
phone-library: $(PHONE_LIBRARY)

$(PHONE_LIBRARY): constraints-phones.txt | $(READY)
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-phones
	$(BIN)/uv pip install --quiet --python .venv-phones/bin/python pymobiledevice3 -c $<
	touch $@

demo: $(READY)
	$(BIN)/python examples/demo.py

# Some tests of every feature, to run while you work.
quick: $(READY)
	$(BIN)/pytest @tests/quick.txt -n 3 --dist worksteal

test: $(READY) $(PHONE_LIBRARY)
	$(BIN)/pytest -n 4 --dist worksteal

# The tests that need a real Swift toolchain. ONLY takes pytest's arguments.
test-swift: $(READY)
	VENV=$(VENV) scripts/with-swift $(BIN)/pytest $(or $(ONLY),tests/real_swift -n 2 --dist loadfile)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: $(READY)
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

# The files that are derived from the registry. A test fails when they are stale.
generate: $(READY)
	$(BIN)/python scripts/generate.py

bench: $(READY) $(PHONE_LIBRARY)
	$(BIN)/python benchmarks/run.py $(ONLY)

soak: $(READY) $(PHONE_LIBRARY)
	PYTHONPATH="$(CURDIR)/tests:$(CURDIR)/benchmarks" $(BIN)/python -m soak $(ONLY)
