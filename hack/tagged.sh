#!/usr/bin/env bash
# tagged.sh TAG: print the packages to which the build tag adds tests.
set -euo pipefail
format='{{.ImportPath}} {{.TestGoFiles}} {{.XTestGoFiles}}'
comm -13 <(go list -f "$format" ./... | sort) <(go list -tags "$1" -f "$format" ./... | sort) | cut -d' ' -f1
