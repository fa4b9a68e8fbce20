.PHONY: crash-damage

# Set PREMISE_SEED to start elsewhere, and TMPDIR to a RAM disk to go faster.
crash-damage:
	PREMISE_HISTORIES=2 go test ./fuzz -run '^TestDamagedFolders$$' -count 1 -timeout 0 -v
	PREMISE_HISTORIES=$(or $(PREMISE_HISTORIES),60) go test ./fuzz -run '^TestDamage(dFiles|ToAnOpenStore|Control)$$' -count 1 -timeout 0 -v

# Only after a deliberate change of format: the fixtures are there to catch any other.
.PHONY: fixtures
fixtures:
	go test ./fuzz -run '^TestFixtures$$' -count 1 -fixtures
