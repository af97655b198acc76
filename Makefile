PREFIX ?= $(HOME)/.local

GOLANGCI_LINT_VERSION := 2.12.2
TYPESCRIPT_VERSION := 7.1.2
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
TSC := .tools/typescript-$(TYPESCRIPT_VERSION)/node_modules/.bin/tsc
PI_VERSION := 1.10.0
PI := .tools/pi-$(PI_VERSION)/node_modules/.bin/pi
NODE ?= $(shell command -v node)
FUZZTIME ?= 2m

.PHONY: bench-pi soak fuzz build install test lint bench

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/chi ./cmd/chi

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/chi "$(DESTDIR)$(PREFIX)/bin/chi"

test:
	go test -race ./...

lint: $(GOLANGCI_LINT) $(TSC)
	$(GOLANGCI_LINT) run
	$(TSC) --checkJs --project tsconfig.json

bench: build
	go run ./scripts/bench bin/chi

# Needs Node 24: NODE=/path/to/node if the one on PATH is older.
bench-pi: build $(PI)
	BENCH_PI="$(abspath $(PI))" BENCH_NODE="$(NODE)" go run ./scripts/bench bin/chi pi

soak:
	go test ./engine -run '^TestSoak$$' -count=1 -timeout=30m -v -soak=10000

# Each fuzz target in turn.
fuzz:
	grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' builtins cmd engine | while IFS=': ' read -r file _ name; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit 1; \
	done

$(PI):
	npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts --prefix .tools/pi-$(PI_VERSION) @earendil-works/pi-coding-agent@$(PI_VERSION)

# A ready binary where micromamba is at hand, since building one takes minutes.
$(GOLANGCI_LINT):
	if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$(abspath $(@D)/..)" -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION); \
	else \
		GOBIN="$(abspath $(@D))" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); \
	fi

$(TSC):
	npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/typescript-$(TYPESCRIPT_VERSION) typescript@$(TYPESCRIPT_VERSION)
