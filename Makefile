PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
ARCHIVE  = retrofit-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

# pg_query defines its own strchrnul, which clashes with the one that newer macOS SDKs declare.
ifeq ($(shell uname -s),Darwin)
ifneq ($(shell grep -ls strchrnul "$$(xcrun --show-sdk-path)"/usr/include/*string.h),)
export CGO_CFLAGS := $(shell go env CGO_CFLAGS) -DHAVE_STRCHRNUL
endif
endif

.PHONY: build demo test lint bench pictures install dist postgres clean

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/retrofit ./cmd/retrofit

demo: build postgres
	bin/retrofit demo

test: postgres
	go test ./...

lint:
	go vet ./...
	.ci/golangci-lint run ./...

# BENCH takes flags and real inputs, as in: make bench BENCH='-only structure db/structure.sql'
bench: build postgres
	go run ./cmd/bench $(BENCH)

pictures: build postgres
	go run ./cmd/pictures bin/retrofit docs/pictures

install: build
	root="$(DESTDIR)$(PREFIX)"; \
	mkdir -p "$$root/bin" "$$root/share/bash-completion/completions" "$$root/share/zsh/site-functions" "$$root/share/fish/vendor_completions.d" && \
	install -m 755 bin/retrofit "$$root/bin/retrofit" && \
	bin/retrofit completion bash > "$$root/share/bash-completion/completions/retrofit" && \
	bin/retrofit completion zsh > "$$root/share/zsh/site-functions/_retrofit" && \
	bin/retrofit completion fish > "$$root/share/fish/vendor_completions.d/retrofit.fish"

# The archive is laid out as a prefix: unpack it into one with --strip-components=1.
dist:
	rm -rf dist/$(ARCHIVE)
	$(MAKE) install DESTDIR= PREFIX=dist/$(ARCHIVE)
	mkdir -p dist/$(ARCHIVE)/share/doc/retrofit
	cp -R README.md docs dist/$(ARCHIVE)/share/doc/retrofit
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)
	rm -rf dist/$(ARCHIVE)

postgres:
	@.ci/ensure-postgres

clean:
	rm -rf bin dist
