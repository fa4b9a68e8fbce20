BUILD     := CGO_ENABLED=0 go build -trimpath
MODULES   := . $(patsubst %/go.mod,%,$(wildcard */go.mod))
PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

.PHONY: build demo test lint bench sweep dist clean

build:
	$(BUILD) -o bin/premise ./cmd/premise

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" sh examples/demo.sh

test:
	go test ./...

lint:
	for module in $(MODULES); do (cd $$module && golangci-lint run --allow-parallel-runners ./...) || exit; done

bench:
	cd bench && go run -tags sqlite_fts5 . $(ARGS)

sweep:
	cd bench && go run -tags sqlite_fts5 . -sweep $(ARGS)

# The version in a binary, and in its archive's name, is the one that Go reads from git.
dist: BUILD += -buildvcs=true
dist: build
	rm -rf dist
	set -e; version=$$(bin/premise version | cut -d' ' -f2 | tr -d '()'); \
	for platform in $(PLATFORMS); do \
		name=premise_$${version}_$$platform; \
		export GOOS=$${platform%_*} GOARCH=$${platform#*_}; \
		$(BUILD) -ldflags='-s -w' -o dist/$$name/premise ./cmd/premise; \
		git archive HEAD README.md CHANGELOG.md LICENSE docs examples | tar -C dist/$$name -xf -; \
		sh .ci/licenses > dist/$$name/THIRD_PARTY_LICENSES; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS

clean:
	rm -rf bin dist

include fuzz/campaigns.mk
