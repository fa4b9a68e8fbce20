.PHONY: crash-effects

# 1,000 kills with a probe, and 1,000 without.
crash-effects:
	PREMISE_KILLS=1000 go test ./fuzz -run '^TestEffectsSurviveKills$$' -count 1 -timeout 1h -v
