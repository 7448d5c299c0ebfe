# Programs that are not Go live in $(TOOLS)/bin. Set TOOLS to use a folder that has them already.
TOOLS ?= .tools
PACKAGES := kubernetes-server kubernetes-client etcd moto flask flask-cors grpcurl buf golangci-lint kubernetes-helm prometheus
override TOOLS := $(abspath $(TOOLS))
export TOOLS

# STOCK_AUTOSCALER and STOCK_PROVIDER are absolute paths of upstream's binaries, which get no network but loopback.
ISOLATE := -exec $(CURDIR)/e2e/isolate
# Further flags for `go test`, such as TESTFLAGS='-v -run Moto'.
TESTFLAGS ?=
BENCH ?= .
# gRPC's debug pages use reflection that keeps the linker from dropping half of the binary.
BUILD := -tags grpcnotrace
ARCHES ?= amd64 arm64

.PHONY: build dist manifests run demo test e2e soak bench generate lint tools

build:
	go build $(BUILD) -o bin/ ./cmd/...

dist:
	rm -rf bin/dist
	set -e; for arch in $(ARCHES); do \
		name=outrigger-linux-$$arch; \
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch go build $(BUILD) -buildvcs=auto -trimpath -ldflags=-s -o bin/dist/$$name/ ./cmd/...; \
		cp -R LICENSE README.md docs deploy bin/dist/$$name; \
		tar -C bin/dist -czf bin/dist/$$name.tar.gz $$name; \
		rm -r bin/dist/$$name; \
	done
	cd bin/dist && sha256sum *.tar.gz > SHA256SUMS

manifests: tools
	rm -f deploy/manifests/*.yaml
	set -e; for example in $(notdir $(wildcard deploy/chart/examples/*.yaml)); do \
		$(TOOLS)/bin/helm template outrigger deploy/chart --namespace outrigger -f deploy/chart/examples/$$example > deploy/manifests/$$example; \
	done

run: build
	bin/outrigger sandbox

demo:
	go run ./rig/demo

test:
	go test -race $(TESTFLAGS) ./...

e2e: build tools
	go test -tags e2e -count=1 -parallel=4 -timeout=30m $(if $(STOCK_AUTOSCALER),$(ISOLATE)) $(TESTFLAGS) ./e2e/...

soak: build tools
	go test -tags e2e,soak -count=1 -timeout=0 -v -run='^TestSoak$$' ./e2e $(TESTFLAGS)

bench: build tools
	go test -tags bench -run='^$$' -bench='$(BENCH)' -benchtime=1x -timeout=60m $(if $(STOCK_PROVIDER)$(STOCK_AUTOSCALER),$(ISOLATE)) $(TESTFLAGS) ./bench

generate: tools
	$(TOOLS)/bin/buf generate
	go run ./cmd/outrigger schema > docs/config.schema.json

lint: tools
	go vet -tags e2e,bench,soak ./...
	$(TOOLS)/bin/golangci-lint run
	$(TOOLS)/bin/buf lint

# Only the default folder is managed here. Its stamp lists the packages, so a changed list installs again.
tools:
ifeq ($(TOOLS),$(CURDIR)/.tools)
ifneq ($(PACKAGES),$(shell cat .tools/packages 2>/dev/null))
	@command -v micromamba >/dev/null || { \
		echo "micromamba is needed to install: $(PACKAGES)."; \
		echo "Install micromamba, or set TOOLS to a folder whose bin/ has those programs."; exit 1; } >&2
	rm -rf .tools
	micromamba create -q -y -p $(TOOLS) -c conda-forge $(PACKAGES)
	echo '$(PACKAGES)' > .tools/packages
endif
endif
