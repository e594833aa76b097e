# Each target first installs whatever is missing, and says so.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: reproduce test lint setup

reproduce: setup
	$(BIN)/rworkbench check --example stocks --penalty 0.3 --penalize-diagonal

test: lint
	@scripts/setup-conda-r.sh latest r-base=4.5 r-huge=1.5 r-glasso
	$(BIN)/pytest -q -n 2 --require-r

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup:
	@PYTHON="$(PYTHON)" scripts/setup.sh
