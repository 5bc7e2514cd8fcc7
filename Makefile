SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
.NOTPARALLEL:

# Third-party programs are installed here when micromamba is present; otherwise they must be on PATH.
TOOLS ?= $(CURDIR)/.tools
# Where the images are tagged; the default is the chart's.
REGISTRY ?= evamcp.local
ARCH ?= $(shell go env GOARCH)
# A number of runs, or a duration such as 10m.
FUZZTIME ?= 5000x
KIND_CLUSTER ?= evamcp
# Further flags for `go test`, such as -run TestName.
TESTFLAGS ?=
# The benchmarks that `make bench` runs, such as StdioUpstream.
BENCH ?= .

CHART := charts/evamcp-operator
TAGS := interop,e2e,bench,cluster

# Go compiles every dependency again for each set of flags, so there are only two: this one and RACE_TEST's.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
export PATH := $(CURDIR)/bin:$(TOOLS)/bin:$(CURDIR)/test/interop/node_modules/.bin:$(PATH)
# Tests that run the command use this build of it.
export EVAMCP := $(CURDIR)/bin/evamcp

# `make lint` vets the code, so the tests need not.
TEST := go test -vet=off $(TESTFLAGS)
RACE_TEST := CGO_ENABLED=1 $(TEST) -trimpath=false -race
NEED := hack/need.sh $(TOOLS)

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/evamcp.
	go build -o bin/ ./cmd/evamcp

.PHONY: cross
cross: ## Build evamcp for macOS and Windows into dist/.
	GOOS=darwin GOARCH=arm64 go build -o dist/darwin-arm64/ ./cmd/evamcp
	GOOS=windows GOARCH=amd64 go build -o dist/windows-amd64/ ./cmd/evamcp

# gRPC's debug pages use templates, which keep the linker from dropping unused methods: a quarter of the runtime.
.PHONY: images
images: ## Build dist/operator.tar and dist/runtime.tar, without Docker.
	GOOS=linux GOARCH=$(ARCH) go build -tags grpcnotrace -ldflags '-s -w' -o dist/linux-$(ARCH)/ ./cmd/operator ./cmd/runtime
	go run ./hack/mkimage -registry $(REGISTRY) -arch $(ARCH) -out dist dist/linux-$(ARCH)/operator dist/linux-$(ARCH)/runtime

.PHONY: generate
generate: need-helm ## Write the generated code, CRDs, RBAC rules, config/default and the field reference.
	hack/generate.sh

.PHONY: verify
verify: need-helm need-actionlint ## Fail on stale generated files, an untidy go.mod, code for Linux alone, or a faulty chart or workflow.
	hack/verify.sh
	go run ./hack/crosscheck
	go mod tidy -diff
	helm lint --strict --quiet $(CHART)
	actionlint

.PHONY: lint
lint: need-golangci-lint ## Run go vet and golangci-lint on all code.
	go vet -tags $(TAGS) ./...
	golangci-lint run

.PHONY: test
test: build ## Run the unit and envtest tests.
	assets=$$(hack/envtest.sh $(TOOLS)); KUBEBUILDER_ASSETS=$$assets $(RACE_TEST) ./...

.PHONY: test-interop
test-interop: build need-interop ## Run the tests against third-party SDKs, servers and programs.
	$(RACE_TEST) -tags interop $$(hack/tagged.sh interop | grep -v -e /test/conformance -e /test/faults)
	@# These drive the built command, so the race detector would only slow their clients.
	$(TEST) -tags interop ./test/faults

.PHONY: conformance
conformance: build need-npm ## Run the official MCP conformance suite through the runtime.
	$(RACE_TEST) -tags interop -count 1 -v ./test/conformance

.PHONY: test-examples
test-examples: build ## Validate every example, and run the README's quickstart.
	for example in examples/*; do evamcp validate --recursive -f $$example; done
	hack/quickstart.sh

.PHONY: fuzz
fuzz: build ## Run each fuzz target for FUZZTIME.
	hack/fuzz.sh $(FUZZTIME)

.PHONY: e2e
e2e: images need-helm need-kubectl need-prometheus ## Run the end-to-end tests on the cluster in KUBECONFIG (see docs/testing.md).
	$(TEST) -tags e2e -count 1 -parallel 6 -timeout 20m -v ./test/e2e

.PHONY: test-e2e
test-e2e: need-kubectl ## Run the end-to-end tests on a new kind cluster; needs Docker.
	hack/kind/run.sh $(KIND_CLUSTER) $(MAKE) e2e

.PHONY: bench
bench: build need-weed ## Measure speed and memory against the baselines.
	assets=$$(hack/envtest.sh $(TOOLS)); KUBEBUILDER_ASSETS=$$assets $(TEST) -tags bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 30m ./test/bench

.PHONY: bench-cluster
bench-cluster: images need-helm need-kubectl ## Measure the rows that need the cluster in KUBECONFIG.
	$(TEST) -tags bench,cluster -run '^$$' -bench Cluster -benchtime 1x -timeout 30m ./test/bench

.PHONY: tools
tools: need-actionlint need-golangci-lint need-interop ## Install every third-party program ahead of time.

.PHONY: need-helm need-kubectl need-actionlint need-golangci-lint need-prometheus need-npm need-weed need-interop
need-helm:
	@$(NEED) helm kubernetes-helm=4.2
need-kubectl:
	@$(NEED) kubectl kubernetes-client=1.34
need-actionlint:
	@$(NEED) actionlint actionlint=1.7
need-golangci-lint:
	@$(NEED) golangci-lint golangci-lint=2.12
need-prometheus:
	@$(NEED) prometheus && $(NEED) promtool
need-npm: test/interop/node_modules/.package-lock.json
	@$(NEED) node nodejs=22
need-weed:
	@$(NEED) weed seaweedfs=4.18
need-interop: need-npm need-helm need-weed need-kubectl need-prometheus
	@$(NEED) fastmcp python=3.12 fastmcp=3.1 mcp=1.28
	@$(NEED) tesseract tesseract=5
	@$(NEED) pdfinfo poppler

test/interop/node_modules/.package-lock.json: test/interop/package-lock.json
	@$(NEED) node nodejs=22
	cd test/interop && npm ci --ignore-scripts
