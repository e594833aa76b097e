#!/usr/bin/env bash
# setup-conda-r.sh NAME PACKAGE...: install a further R from conda-forge in .r/NAME.
set -euo pipefail
cd "$(dirname "$0")/.."

prefix=$PWD/.r/$1
shift
[ -x "$prefix/bin/R" ] && exit 0

if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
  echo "No micromamba, mamba or conda: what needs conda-forge's $* is left out." >&2
  # CI may leave nothing out.
  [ -z "${CI:-}" ]
  exit
fi
echo "Installing from conda-forge into $prefix: $*"
"$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null
