# go-mysql-server needs this tag to build without cgo.
export GOFLAGS += -tags=gms_pure_go
export CGO_ENABLED = 0

PEERS ?= $(CURDIR)/.peers
export DREDGE_PEERS = $(PEERS)
PYTHON = $(PEERS)/venv/bin/python
GOLANGCI = $(PEERS)/bin/golangci-lint

.PHONY: demo test race build install lint interop bench

demo: build
	bin/dredge demo

test:
	go test ./...

# Go's race detector needs a C compiler.
race:
	CGO_ENABLED=1 go test -race ./sqltests

build:
	go build -o bin/dredge ./cmd/dredge

install:
	go install ./cmd/dredge

lint: $(GOLANGCI) $(PEERS)/venv/ready
	go vet ./...
	$(GOLANGCI) run
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

# ARGS goes to pytest, or names the benchmarks to run.
interop: build $(PEERS)/venv/ready $(PEERS)/jars/ready $(PEERS)/mysql/ready
	$(PYTHON) -m pytest $(ARGS)

bench: build $(PEERS)/venv/ready $(PEERS)/jars/ready
	$(PYTHON) -m bench $(ARGS)

$(GOLANGCI):
	GOFLAGS= GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(PEERS)/venv/ready: peers/requirements.txt
	python3 -m venv $(@D)
	$(PYTHON) -m pip install --quiet --requirement $<
	touch $@

$(PEERS)/jars/ready: peers/pom.xml
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DexcludeTransitive -DoutputDirectory=$(@D)
	touch $@

$(PEERS)/mysql/ready:
	micromamba create --yes --quiet --prefix $(@D) --channel conda-forge mysql-client=9.7.1
	touch $@
