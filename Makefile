PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
LIBRARIES := .venv-phones/.ready .venv-idb/.ready .venv-proxy/.ready
# The pinned mitmproxy does not install on a later Python, and its worker needs RE2.
PYTHON_proxy := '>=3.11,<3.14'
ALSO_proxy := google-re2

# Tests start thousands of Python processes, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup libraries phone-library demo quick test test-swift test-metro test-wheel lint format generate bench soak

setup: $(READY)

$(READY): requirements-dev.txt constraints.txt modules/tool-device-debugger/pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements-dev.txt -c constraints.txt
	@# Before Python 3.12 a venv comes with it, and it slows the start of every Python there.
	$(BIN)/uv pip uninstall --quiet --python $(BIN)/python setuptools
	touch $@

# The libraries that run in workers, each in an environment of its own, as they do in use.
# The first pin of constraints-NAME.txt is the library. PYTHON_NAME may ask for another Python.
libraries: $(LIBRARIES)
phone-library: .venv-phones/.ready

.venv-%/.ready: constraints-%.txt | $(READY)
	$(BIN)/uv venv --quiet --allow-existing --python $(or $(PYTHON_$*),$(BIN)/python) $(@D)
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python -c $< $$(grep -m 1 '^[^#]*==' $<) $(ALSO_$*)
	touch $@

demo: $(READY)
	$(BIN)/python examples/demo.py

# Some tests of every feature, to run while you work.
quick: $(READY)
	$(BIN)/pytest @tests/quick.txt -n 3 --dist worksteal

test: $(READY) $(LIBRARIES)
	$(BIN)/pytest -n 4 --dist worksteal

# The tests that need a real Swift toolchain. ONLY takes pytest's arguments.
test-swift: $(READY)
	VENV=$(VENV) scripts/with-swift $(BIN)/pytest $(or $(ONLY),tests/real_swift -n 2 --dist loadfile)

# The tests that need React Native's own Metro. It is installed beside the venvs, with no scripts run.
test-metro: $(READY) .venv-metro/.ready
	$(BIN)/pytest $(or $(ONLY),tests/real_metro)

.venv-metro/.ready: tests/real_metro/app/package.json
	mkdir -p $(@D)
	cp $< $(@D)
	cd $(@D) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error
	touch $@

# The built wheel, in a new environment with only pytest beside it and no pinned versions.
test-wheel: $(READY)
	rm -rf .venv-wheel
	$(BIN)/uv venv --quiet --python $(BIN)/python .venv-wheel
	$(BIN)/uv build --quiet --wheel --python $(BIN)/python --out-dir .venv-wheel/dist modules/tool-device-debugger
	$(BIN)/uv pip install --quiet --python .venv-wheel/bin/python .venv-wheel/dist/*.whl pytest
	$(BIN)/pytest $(or $(ONLY),tests/real_wheel)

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

bench: $(READY) $(LIBRARIES)
	$(BIN)/python benchmarks/run.py $(ONLY)

soak: $(READY) $(LIBRARIES)
	PYTHONPATH="$(CURDIR)/tests:$(CURDIR)/benchmarks" $(BIN)/python -m soak $(ONLY)
