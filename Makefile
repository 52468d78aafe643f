PYTHON ?= python3
BIN := .venv/bin
PINS := .ci/pins.txt
# uv does not read pip's configuration, and many networks reach packages only through the mirror named there.
UV = index="$${UV_DEFAULT_INDEX:-$${PIP_INDEX_URL:-$$($(BIN)/pip config get global.index-url 2>/dev/null)}}"; \
	env $${index:+UV_DEFAULT_INDEX="$$index"} $(BIN)/uv

.PHONY: run install test fmt lint check build pins

run: install
	@exec $(BIN)/casewright serve --demo $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest $(ARGS)

fmt: .venv/installed-dev
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict

check: lint test

build: $(BIN)/uv
	@$(UV) build --python $(BIN)/python

pins: $(BIN)/uv
	@$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev --extra ocr --extra qdrant --output-file $(PINS) $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Casewright needs Python 3.11 or later. Name one: make PYTHON=python3.12 run")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml $(PINS) | $(BIN)/uv
	@echo "Installing Casewright into .venv"
	@$(UV) pip install --quiet --python $(BIN)/python --constraints $(PINS) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	@$(UV) pip install --quiet --python $(BIN)/python --constraints $(PINS) --group dev --editable ".[ocr,qdrant]"
	@touch $@
