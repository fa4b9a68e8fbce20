# The long forms of the campaigns: see docs/durability.md.
# Set PREMISE_SEED to start elsewhere, and TMPDIR to a RAM disk to go faster.
FUZZTIME ?= 5m
FUZZED   ?= ./...
SOAK     ?= 20m

CAMPAIGN  := go test ./fuzz -count 1 -timeout 0
histories  = PREMISE_HISTORIES=$(or $(PREMISE_HISTORIES),$(1))

.PHONY: crash crash-kills crash-effects crash-power crash-faults crash-damage
.PHONY: converge soak fuzz fuzz-seeded fuzz-native fixtures

crash: crash-kills crash-effects crash-power crash-faults crash-damage

# Each history is a new store, killed ten times.
crash-kills:
	$(call histories,200) $(CAMPAIGN) -v -run '^TestStoreSurvivesKills$$'

# 1,000 kills with a probe, and 1,000 without.
crash-effects:
	PREMISE_KILLS=$(or $(PREMISE_KILLS),1000) $(CAMPAIGN) -v -run '^TestEffectsSurviveKills$$'

crash-power:
	PREMISE_STEPS=all $(CAMPAIGN) -v -run '^TestPowerLoss'

crash-faults:
	PREMISE_STEPS=all $(CAMPAIGN) -v -run '^TestIOFault'

crash-damage:
	PREMISE_HISTORIES=2 $(CAMPAIGN) -v -run '^TestDamagedFolders$$'
	$(call histories,60) $(CAMPAIGN) -v -run '^TestDamage(dFiles|ToAnOpenStore|Control)$$'

converge:
	$(call histories,10000) $(CAMPAIGN) -run '^TestEnginesConverge$$'

soak:
	PREMISE_SOAK=$(SOAK) $(CAMPAIGN) -v -run '^TestSoak$$'

fuzz: fuzz-seeded fuzz-native

fuzz-seeded:
	$(call histories,500) $(CAMPAIGN) -run 'MatchesModel|NoOperationShows|Linearizable|^TestLimits'

# Every native fuzz target in the packages FUZZED, one after another. Left to
# itself, Go spends up to a minute of that time on shrinking each new input.
fuzz-native:
	set -e; for package in $$(go list $(FUZZED)); do \
		listed=$$(go test $$package -list '^Fuzz'); \
		for target in $$(echo "$$listed" | grep '^Fuzz'); do \
			go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x; \
		done; \
	done

# Only after a deliberate change of format: the fixtures are there to catch any other.
fixtures:
	go test ./fuzz -run '^TestFixtures$$' -count 1 -fixtures
