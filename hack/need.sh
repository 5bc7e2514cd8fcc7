#!/usr/bin/env bash
# need.sh PREFIX PROGRAM [PACKAGE...]: make PROGRAM available, by installing conda-forge's packages into PREFIX.
# With no packages, or no micromamba, it must already be on PATH.
set -euo pipefail
prefix=$1 program=$2
shift 2

[ ! -x "$prefix/bin/$program" ] || exit 0
if (($#)) && command -v micromamba >/dev/null; then
  action=create
  [ ! -d "$prefix/conda-meta" ] || action=install
  echo "Installing $* into $prefix" >&2
  micromamba "$action" --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
elif ! command -v "$program" >/dev/null; then
  echo "$program is not on PATH. Install it${1:+ ($*), or install micromamba and make will do so}." >&2
  exit 1
fi
