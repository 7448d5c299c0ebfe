# Programs that are not Go live in $(TOOLS)/bin. Set TOOLS to use a folder that has them already.
TOOLS ?= .tools
PACKAGES := kubernetes-server kubernetes-client etcd moto flask flask-cors grpcurl buf golangci-lint
override TOOLS := $(abspath $(TOOLS))
export TOOLS

# STOCK_AUTOSCALER and STOCK_PROVIDER are absolute paths of upstream's binaries, which get no network but loopback.
ISOLATE := -exec $(CURDIR)/e2e/isolate
# Further flags for `go test`, such as TESTFLAGS='-v -run Moto'.
TESTFLAGS ?=
BENCH ?= .

.PHONY: build run test e2e bench generate lint tools

build:
	go build -o bin/ ./cmd/...

run: build
	bin/outrigger sandbox

test:
	go test -race $(TESTFLAGS) ./...

e2e: build tools
	go test -tags e2e -count=1 -parallel=4 -timeout=30m $(if $(STOCK_AUTOSCALER),$(ISOLATE)) $(TESTFLAGS) ./e2e/...

bench: build
	go test -tags bench -run='^$$' -bench='$(BENCH)' -benchtime=1x -timeout=60m $(if $(STOCK_PROVIDER)$(STOCK_AUTOSCALER),$(ISOLATE)) $(TESTFLAGS) ./bench

generate: tools
	$(TOOLS)/bin/buf generate

lint: tools
	go vet -tags e2e,bench ./...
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
