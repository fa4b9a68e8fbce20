.PHONY: crash-power crash-faults

# Set PREMISE_SEED for other losses, and TMPDIR to a RAM disk to go faster.
crash-power:
	PREMISE_STEPS=all go test ./fuzz -run '^TestPowerLoss' -count 1 -timeout 0 -v

crash-faults:
	PREMISE_STEPS=all go test ./fuzz -run '^TestIOFault' -count 1 -timeout 0 -v
