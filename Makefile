# Each target sets up what it needs in .venv, at the versions in requirements.lock.
PYTHON ?= python3
EXTRAS ?= dev,cluster
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install
UV := $(BIN)/uv
LOWEST := .venv-lowest
export UV_PYTHON_DOWNLOADS := never

.PHONY: demo test validate lint wheel systems lowest bench gallery lock

demo: .venv/has-core
	$(BIN)/idealview demo --out demo --overwrite

test: .venv/has-$(EXTRAS)
	$(BIN)/pytest -n 2

validate: .venv/has-$(EXTRAS)
	$(BIN)/pytest -n 2 -m slow

lint: .venv/has-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/has-$(EXTRAS)
	$(BIN)/python -m build --outdir dist
	$(BIN)/python .ci/check_wheel.py dist

systems: $(UV)
	$(BIN)/python .ci/check_systems.py

# The libraries that pyproject.toml names, at their lower bounds. Their own libraries stay new,
# and may warn that the old ones use them in outdated ways.
lowest: export NUMBA_CACHE_DIR := $(abspath $(LOWEST))/numba
lowest: $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(UV) pip compile --quiet pyproject.toml --python $(LOWEST) --resolution lowest-direct \
		--extra cluster --extra lab --output-file $(LOWEST)/versions.txt
	$(UV) pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt \
		--editable ".[dev,cluster,lab]"
	$(LOWEST)/bin/idealview demo --out $(LOWEST)/demo
	$(LOWEST)/bin/pytest -n 2 -W ignore::DeprecationWarning

bench: .venv/has-dev,bench
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/speed.py

gallery: .venv/has-core
	$(BIN)/python docs/make_gallery.py

lock: $(UV)
	$(UV) pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(UV): | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements.lock uv

.venv/has-%: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --quiet --constraint requirements.lock --editable ".$(subst [core],,[$*])"
	touch $@
