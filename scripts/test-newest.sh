#!/usr/bin/env bash
# test-newest.sh PYTHON_SPEC PYTEST_ARGUMENT...: run tests on a Python from conda-forge, with the
# newest libraries that it takes.
set -euo pipefail
cd "$(dirname "$0")/.."

spec=$1
shift
prefix=$PWD/.venv-newest
conda=$(command -v micromamba || command -v mamba || command -v conda) ||
  { echo "This needs micromamba, mamba or conda." >&2; exit 1; }

if [ "$(cat "$prefix/spec" 2>/dev/null)" != "$spec" ]; then
  echo "Installing from conda-forge into $prefix: $spec"
  rm -rf "$prefix"
  "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$spec" pip >/dev/null
  echo "$spec" >"$prefix/spec"
fi
"$prefix/bin/python" --version
RPY2_CFFI_MODE=ABI "$prefix/bin/python" -m pip install -q --upgrade --upgrade-strategy eager -e '.[test]'
OPENBLAS_NUM_THREADS=1 NUMBA_CACHE_DIR=$prefix/numba "$prefix/bin/python" -m pytest -q --require-r "$@"
