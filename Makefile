PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo listen test lint bench

demo: .venv/.installed
	@$(BIN)/emostream demo

listen: .venv/.installed
	@$(BIN)/emostream listen

test: .venv/.installed-test
	$(BIN)/pytest

lint: .venv/.installed-test .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.installed-bench
	PYTHONPATH=tools OPENBLAS_NUM_THREADS=1 $(BIN)/python -m bench $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -m venv .venv

# Set-up talks on standard error, so that `make demo | ...` gets only events.
.venv/.installed: pyproject.toml | $(BIN)/pip
	@echo "setting up .venv" >&2
	@$(BIN)/pip install --quiet --editable . >&2
	@touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@
