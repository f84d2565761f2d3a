PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

# The tests start many processes, and each would compile the package afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

demo: .venv/demo-ready
	$(BIN)/longtown run
	@$(BIN)/python examples/played/unpack.py
	@printf '\nTo put longtown on your PATH, first run: source .venv/bin/activate\n'

test: .venv/dev-ready
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Longtown needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/demo-ready: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. This takes a minute or two, once."
	$(INSTALL) ".[lab,viewer]"
	@touch $@

.venv/dev-ready: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. This takes a minute or two, once."
	$(INSTALL) ".[dev]"
	@touch $@ .venv/demo-ready
