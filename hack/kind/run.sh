#!/usr/bin/env bash
# run.sh NAME COMMAND...: run COMMAND against a new kind cluster with Traefik, then delete the cluster.
set -euo pipefail
name=$1 kind=$(go tool -modfile=hack/tools/go.mod -n kind)
shift

export KUBECONFIG=$PWD/dist/kind.kubeconfig
mkdir -p dist
"$kind" create cluster --name "$name" --config hack/kind/cluster.yaml --wait 2m
trap '"$kind" delete cluster --name "$name"' EXIT
kubectl apply -f hack/kind/traefik.yaml
kubectl rollout status --namespace traefik deployment/traefik --timeout 3m

INGRESS_ADDRESS=127.0.0.1 LOAD_IMAGE="$(printf '%q ' "$kind" load image-archive --name "$name")" "$@"
