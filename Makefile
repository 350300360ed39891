# Each target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
WERROR ?= false
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
# Packages are installed uncompiled, so that only what is imported gets compiled, and only once.
unexport PYTHONDONTWRITEBYTECODE

C_FILES = $(shell find csrc tests -name '*.[ch]')
CYTHON_FILES = $(wildcard src/coterie/_native/*.pyx src/coterie/_native/*.pxi)

.PHONY: demo test test-windows test-arm compile-macos lint format docs bench compare wheel clean

demo: $(VENV)/.coterie $(VENV)/.group-demo
	$(BIN)/python examples/demo.py out

test: $(VENV)/.coterie $(VENV)/.group-test
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

# These three run on Debian or Ubuntu for x86-64, and install the system packages that they lack.
# The first two also need micromamba. OPTIMIZATION=0 builds faster.
test-windows test-arm: test-%: $(VENV)/.group-cross
	.ci/cross/$* $(PYTEST_FLAGS)

compile-macos: $(VENV)/.group-cross
	.ci/cross/macos

lint: $(VENV)/.coterie $(VENV)/.group-test $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(CYTHON_FILES)
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/mypy
	$(BIN)/python .ci/check_stubs.py

format: $(VENV)/.group-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_FILES)

docs: $(VENV)/.coterie $(VENV)/.group-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

bench: $(VENV)/.coterie $(VENV)/.group-bench
	$(BIN)/asv machine --yes
	$(BIN)/asv run --python=same --show-stderr $(ASV_FLAGS)

compare: $(VENV)/.coterie $(VENV)/.group-peers
	$(BIN)/python -m benchmarks.compare $(WORKLOADS)

# The sdist holds what is committed, and the wheel is built from it.
wheel: $(VENV)/.group-wheel
	rm -rf dist build/dist
	$(BIN)/python -m build --outdir build/dist
	$(BIN)/auditwheel repair --wheel-dir dist build/dist/*.whl
	$(BIN)/abi3audit --strict --summary dist/*-cp311-abi3-*.whl
	mv build/dist/*.tar.gz dist

clean:
	rm -rf $(VENV) build dist out .asv

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	touch $@

$(VENV)/.group-%: pyproject.toml | $(VENV)/.created
	$(BIN)/python -m pip install --quiet --no-compile --group $*
	touch $@

# Editable: it rebuilds on import, with the tools of this environment.
$(VENV)/.coterie: $(VENV)/.group-build
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable . \
	    -Cbuild-dir=build/dev -Csetup-args=-Ddebug=true -Csetup-args=-Dwerror=$(WERROR)
	touch $@
