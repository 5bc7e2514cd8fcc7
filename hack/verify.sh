#!/usr/bin/env bash
# Fails if generating changes a file, whether or not the work tree is clean.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tree() { GIT_INDEX_FILE=$work/index git add --all && GIT_INDEX_FILE=$work/index git write-tree; }

before=$(tree)
hack/generate.sh
git --no-pager diff --stat --exit-code "$before" "$(tree)" || {
  echo "These generated files were stale and have been rewritten. Commit them." >&2
  exit 1
}
