# Each target first installs whatever is missing, and says so.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: reproduce test test-slow docs pictures differences mutants test-install test-lowest test-newest benchmark lint setup latest-r

reproduce: setup
	$(BIN)/rworkbench reproduce

# One BLAS thread for each of the two test processes.
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal --require-r

test: lint latest-r
	$(PYTEST) -m "not slow"

# These would take `make test` past ten minutes. CI runs both.
test-slow: setup latest-r
	$(PYTEST) -m slow

# A warning, such as a link that leads nowhere, fails the build.
docs: setup
	@$(BIN)/python -c 'import furo, myst_parser' 2>/dev/null || { echo "Installing Sphinx into .venv"; $(BIN)/pip install -q -c constraints.txt -e '.[docs]'; }
	rm -rf build/docs
	$(BIN)/python -m sphinx -q -n -W --keep-going -b html docs build/docs
	@echo "The manual is in build/docs/index.html"

pictures: setup
	$(BIN)/python -m scripts.manual.pictures

differences: setup
	$(BIN)/python tests/known_differences.py

test-install: setup
	scripts/test-install.sh

test-lowest: setup latest-r
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-lowest
	RPY2_CFFI_MODE=ABI $(BIN)/uv pip install -q --python .venv-lowest --resolution lowest-direct -e '.[r,sklearn,dask]'
	$(BIN)/uv pip install -q --python .venv-lowest pytest==8.0.0 pytest-xdist hypothesis odfpy openpyxl polars statsmodels xlwt
	OPENBLAS_NUM_THREADS=1 NUMBA_CACHE_DIR=.venv-lowest/numba .venv-lowest/bin/pytest -q -n 2 --require-r

# `make test-newest NEWEST=python=3.14 TESTS=tests/cli` takes another Python, or fewer tests.
NEWEST ?= python
TESTS ?= -n 2 --dist worksteal
test-newest: setup latest-r
	scripts/test-newest.sh "$(NEWEST)" $(TESTS)

# `make benchmark COLON=path/to/colon.csv.gz` adds that case.
benchmark: setup latest-r
	@scripts/setup-conda-r.sh glassofast r-glassofast
	@$(BIN)/pip show -q skglm 2>/dev/null || { echo "Installing the Python peers into .venv"; $(BIN)/pip install -q -c constraints.txt -e '.[benchmark]'; }
	$(BIN)/python -m benchmarks $(if $(COLON),--colon "$(COLON)")

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup:
	@PYTHON="$(PYTHON)" scripts/setup.sh

latest-r:
	@scripts/setup-conda-r.sh latest r-base=4.5 r-huge=1.5 r-glasso

# `make mutants MUTANTS="--each 20 --seed 2"` takes fewer bugs, or others.
mutants: setup
	PYTHONPATH=tests $(BIN)/python -m mutants $(MUTANTS)
	PYTHONPATH=tests $(BIN)/python -m mutants --kernels $(MUTANTS)
