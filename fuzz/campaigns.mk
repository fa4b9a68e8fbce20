# The long forms of the campaigns. Set PREMISE_SEED to start elsewhere.
HISTORIES ?= 500
FUZZTIME  ?= 5m
FUZZED    ?= ./...
SOAK      ?= 20m

CAMPAIGN := go test ./fuzz -count 1 -timeout 0

.PHONY: crash crash-kills crash-effects converge soak fuzz fuzz-seeded fuzz-native

crash: crash-kills crash-effects crash-power crash-faults crash-damage

# Each history is a new store, killed ten times.
crash-kills:
	PREMISE_HISTORIES=$(or $(PREMISE_HISTORIES),200) $(CAMPAIGN) -v -run '^TestStoreSurvivesKills$$'

# 1,000 kills with a probe, and 1,000 without.
crash-effects:
	PREMISE_KILLS=$(or $(PREMISE_KILLS),1000) $(CAMPAIGN) -v -run '^TestEffectsSurviveKills$$'

# Set TMPDIR to a RAM disk to go faster.
converge:
	PREMISE_HISTORIES=$(or $(PREMISE_HISTORIES),10000) $(CAMPAIGN) -run '^TestEnginesConverge$$'

soak:
	PREMISE_SOAK=$(SOAK) $(CAMPAIGN) -v -run '^TestSoak$$'

fuzz: fuzz-seeded fuzz-native

fuzz-seeded:
	PREMISE_HISTORIES=$(HISTORIES) $(CAMPAIGN) -run 'MatchesModel|NoOperationShows|Linearizable|^TestLimits'

# Every native fuzz target in the packages FUZZED, one after another.
fuzz-native:
	set -e; for package in $$(go list $(FUZZED)); do \
		listed=$$(go test $$package -list '^Fuzz'); \
		for target in $$(echo "$$listed" | grep '^Fuzz'); do \
			go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
		done; \
	done
