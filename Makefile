PREFIX ?= $(HOME)/.local

GOLANGCI_LINT_VERSION := 2.12.2
TYPESCRIPT_VERSION := 7.1.2
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
TSC := .tools/typescript-$(TYPESCRIPT_VERSION)/node_modules/.bin/tsc

.PHONY: build install test lint bench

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

# A ready binary where micromamba is at hand, since building one takes minutes.
$(GOLANGCI_LINT):
	if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$(abspath $(@D)/..)" -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION); \
	else \
		GOBIN="$(abspath $(@D))" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); \
	fi

$(TSC):
	npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/typescript-$(TYPESCRIPT_VERSION) typescript@$(TYPESCRIPT_VERSION)
