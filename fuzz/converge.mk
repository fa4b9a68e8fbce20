.PHONY: converge

# Set PREMISE_SEED to start elsewhere, and TMPDIR to a RAM disk to go faster.
converge:
	PREMISE_HISTORIES=$(or $(PREMISE_HISTORIES),10000) go test ./fuzz -run '^TestEnginesConverge$$' -count 1 -timeout 0
