#!/usr/bin/env bash
# Use the package as a new user would: from a wheel with no R, then from a git URL with R.
set -euo pipefail
cd "$(dirname "$0")/.."
project=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A clone has no build leftovers that could stand in for a file missing from the wheel.
git clone -q "$project" "$scratch/source"
.venv/bin/python -m build --outdir "$scratch/dist" "$scratch/source" >"$scratch/build.log" 2>&1 ||
  { cat "$scratch/build.log"; exit 1; }
.venv/bin/python -m venv "$scratch/env"
cd "$scratch"
bin=$scratch/env/bin

# expect STATUS TEXT COMMAND...
expect() {
  local wanted=$1 text=$2 status=0
  shift 2
  "$@" >output 2>&1 || status=$?
  if [ "$status" != "$wanted" ] || ! grep -qF -- "$text" output; then
    cat output
    echo "FAILED: $* gave status $status; expected $wanted and '$text'" >&2
    exit 1
  fi
  echo "ok: ${*#"$bin/"}"
}

echo "Installing the wheel in a clean environment"
PATH=$bin "$bin/pip" install -q -c "$project/constraints.txt" dist/*.whl
"$bin/python" -c 'import workbench as wb; wb.BandDesign(6).sample(80, seed=1).data.to_csv("data.csv", index=False)'
without_r() { env -u R_HOME -u WORKBENCH_R PATH="$bin" "$@"; }
# A file in the place of numba's cache folder makes that unwritable, even for root.
cache=$(echo env/lib/python*/site-packages)/workbench/methods/graphical_lasso/__pycache__
rm -rf "$cache" && touch "$cache"
export XDG_CACHE_HOME=$scratch/cache
expect 0 "compiling" without_r rworkbench fit data.csv --penalty 0.1
expect 0 "Edges" without_r rworkbench fit data.csv --penalty 0.2
if grep compiling output; then exit 1; fi
expect 0 "Wrote" without_r rworkbench fit data.csv --penalty 0.1 --out fitted
expect 3 "unchecked" without_r rworkbench check data.csv --penalty 0.1
expect 3 "R is not installed" without_r rworkbench doctor
expect 0 "recorded R answers" without_r rworkbench reproduce 2 8

echo "Installing from the git URL with the r extra"
rm "$cache"
"$bin/pip" uninstall -q -y r-interop-workbench
"$bin/pip" install -q -c "$project/constraints.txt" "r-interop-workbench[r] @ git+file://localhost$project"
echo 'glasso::glasso(cor(read.csv("data.csv")), 0.1)' >script.R
expect 0 "glasso (live): agree" "$bin/rworkbench" check data.csv --penalty 0.1
expect 0 "glasso::glasso: agree" "$bin/rworkbench" replay script.R
expect 0 "live R" "$bin/rworkbench" reproduce 8

echo "Starting Python in the clone, where it imports the clone's package"
cd source
expect 0 "[2.]" "$bin/python" -c 'import workbench as wb; print(wb.run_r("1 + 1"))'
expect 0 "live R" "$bin/python" -c 'import workbench as wb; print(wb.reproduce(["8"]))'
