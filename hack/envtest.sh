#!/usr/bin/env bash
# envtest.sh PREFIX: print the directory that holds kube-apiserver and etcd, installing them into PREFIX if need be.
set -euo pipefail
prefix=$1 version=1.34

if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
  echo "$KUBEBUILDER_ASSETS"
elif command -v micromamba >/dev/null; then
  hack/need.sh "$prefix" kube-apiserver "kubernetes-server=$version" etcd
  echo "$prefix/bin"
else
  # Beside the prefix, since micromamba refuses to create one in a directory that holds other files.
  go tool -modfile=hack/tools/go.mod setup-envtest use "$version" --bin-dir "$PWD/bin/envtest" --print path
fi
