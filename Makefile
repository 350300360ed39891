# Each target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

C_FILES = $(shell find csrc tests -name '*.[ch]')
CYTHON_FILES = $(wildcard src/coterie/_native/*.pyx src/coterie/_native/*.pxi)

.PHONY: demo test lint format bench clean

demo: $(VENV)/.coterie $(VENV)/.group-demo
	$(BIN)/python examples/demo.py out

test: $(VENV)/.coterie $(VENV)/.group-test
	$(BIN)/python -m pytest

lint: $(VENV)/.group-lint $(VENV)/.group-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(CYTHON_FILES)
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/mypy

format: $(VENV)/.group-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_FILES)

bench: $(VENV)/.coterie $(VENV)/.group-bench
	$(BIN)/asv machine --yes
	$(BIN)/asv run --python=same --show-stderr $(ASV_FLAGS)

clean:
	rm -rf $(VENV) build dist out .asv

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	touch $@

$(VENV)/.group-%: pyproject.toml | $(VENV)/.created
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

# Editable: it rebuilds on import, with the tools of this environment.
$(VENV)/.coterie: $(VENV)/.group-build
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable . -Cbuild-dir=build/dev
	touch $@
