PREFIX  ?= $(shell [ -w /usr/local/bin ] || [ -n "$(DESTDIR)" ] && echo /usr/local || echo ~/.local)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
ARCHIVE  = retrofit-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
ROOT_OWNS = $(if $(findstring GNU,$(shell tar --version)),--owner=0 --group=0,--uid 0 --gid 0)

# pg_query defines its own strchrnul, which clashes with the one that newer macOS SDKs declare.
ifeq ($(shell uname -s),Darwin)
ifneq ($(shell grep -ls strchrnul "$$(xcrun --show-sdk-path)"/usr/include/*string.h),)
export CGO_CFLAGS := $(shell go env CGO_CFLAGS) -DHAVE_STRCHRNUL
endif
endif

.PHONY: build demo test test-random test-server test-race lint bench pictures install dist postgres clean

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/retrofit ./cmd/retrofit

demo: build postgres
	bin/retrofit demo

# The seeded property tests and those under load, by the words in their names.
RANDOM_TESTS = Random|Mutated|Mistakes|SafeAtEveryCommit|KeepEveryWrite|ForetellFailures|RefactoringKeepsHistory|EveryCast|Pgbench

test: postgres
	go test -skip '$(RANDOM_TESTS)' ./...

test-random: postgres
	go test -run '$(RANDOM_TESTS)' ./...

# The packages whose tests start a server.
test-server: postgres
	go test $$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/scratch|core\/demo/ { print $$1 }')

# The packages that start goroutines.
test-race: postgres
	go test -race ./core ./core/drift/... ./core/history/... ./core/ingest/... ./core/model/... ./core/oplog ./core/pgsql/syntax ./core/project/... ./core/server/... ./tui

lint:
	go vet ./...
	.ci/golangci-lint run ./...

# BENCH takes flags and real inputs, as in: make bench BENCH='-only structure db/structure.sql'
bench: build postgres
	go run ./cmd/bench $(BENCH)

pictures: build postgres
	go run ./cmd/pictures bin/retrofit docs/pictures

# zsh and sh pass the ~ of PREFIX=~/.local on as it is.
install: build
	@root="$(DESTDIR)$(PREFIX)"; case $$root in "~" | "~/"*) root=$$HOME$${root#?};; esac; \
	mkdir -p "$$root/bin" "$$root/share/bash-completion/completions" "$$root/share/zsh/site-functions" "$$root/share/fish/vendor_completions.d" && \
	install -m 755 bin/retrofit "$$root/bin/retrofit" && \
	bin/retrofit completion bash > "$$root/share/bash-completion/completions/retrofit" && \
	bin/retrofit completion zsh > "$$root/share/zsh/site-functions/_retrofit" && \
	bin/retrofit completion fish > "$$root/share/fish/vendor_completions.d/retrofit.fish" && \
	echo "Installed $$root/bin/retrofit."

# The archive is laid out as a prefix: unpack it into one with --strip-components=1.
# Its folders are root's, since tar run by root gives the prefix's own folders the owner that it finds.
dist:
	rm -rf dist/$(ARCHIVE)
	$(MAKE) install DESTDIR= PREFIX=dist/$(ARCHIVE)
	mkdir -p dist/$(ARCHIVE)/share/doc/retrofit
	cp -R README.md docs dist/$(ARCHIVE)/share/doc/retrofit
	chmod -R u=rwX,go=rX dist/$(ARCHIVE)
	tar $(ROOT_OWNS) -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)
	rm -rf dist/$(ARCHIVE)

postgres:
	@.ci/ensure-postgres

clean:
	rm -rf bin dist
