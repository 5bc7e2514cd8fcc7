#!/usr/bin/env bash
# Writes every generated file.
set -euo pipefail

go tool -modfile=hack/tools/go.mod controller-gen object crd paths=./api/... output:crd:dir=config/crd/bases
go generate ./...
