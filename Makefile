PYTHON ?= python3
TESTS ?= not slow
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.txt

.PHONY: run test lint simulations benchmarks pin

run: .venv/installed
	$(BIN)/kedro run --params profile=quick

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile -m '$(TESTS)'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

simulations: .venv/installed-dev
	$(BIN)/python -m simulations

benchmarks: .venv/installed-peers
	PICTOLOGICS_PYTHON=.venv/pictologics/bin/python $(BIN)/python -m benchmarks $(ONLY)

pin: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate -o requirements.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed

# pictologics needs a newer Python, and so an environment of its own.
.venv/installed-peers: .venv/installed-dev
	$(INSTALL) nutpie
	$(BIN)/uv venv --quiet --clear --python '>=3.12' .venv/pictologics
	$(BIN)/uv pip install --quiet --python .venv/pictologics/bin/python pictologics==0.9.0
	@touch $@
