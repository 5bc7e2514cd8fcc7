#!/usr/bin/env bash
# Writes every generated file. The Go types and markers feed the chart, and the chart feeds config/default.
set -euo pipefail
chart=charts/evamcp-operator

go tool -modfile=hack/tools/go.mod controller-gen object crd rbac:roleName=operator paths='{./api/...,./internal/controller/...}' \
  output:crd:dir=config/crd/bases output:rbac:dir=$chart/files
go run ./hack/apidoc
go generate ./...

rm -rf $chart/files/crds
cp -R config/crd/bases $chart/files/crds

notice='# Written by `make generate`. Do not edit.'
{
  printf '%s\n' "$notice" 'apiVersion: kustomize.config.k8s.io/v1beta1' 'kind: Kustomization' 'resources:'
  (cd config/crd && printf '  - %s\n' bases/*.yaml)
} >config/crd/kustomization.yaml
{
  echo "$notice"
  # Releases of Helm differ in their blank lines.
  helm template evamcp $chart --namespace evamcp-system --set crds.install=false | grep -v '^$'
} >config/default/operator.yaml
