# The long form of the seeded tests, then every native fuzz target in the module.
HISTORIES ?= 500
FUZZTIME  ?= 5m

.PHONY: fuzz
fuzz:
	PREMISE_HISTORIES=$(HISTORIES) go test ./fuzz -timeout 0 -run 'MatchesModel|NoOperationShows|Linearizable'
	set -e; for package in $$(go list ./...); do \
		for target in $$(go test $$package -list '^Fuzz' | grep '^Fuzz'); do \
			go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
		done; \
	done
