#!/bin/sh
# A first look at Premise, in a store that is thrown away afterwards. Run it with "make demo",
# or in an unpacked archive, with premise on your path: sh examples/demo.sh
set -eu
PREMISE_DIR=$(mktemp -d)
export PREMISE_DIR
trap 'rm -rf "$PREMISE_DIR"' EXIT

show() {
	printf '\n$ premise %s\n' "$*"
	status=0
	output=$(premise "$@" 2>&1) || status=$?
	printf '%s\n' "$output"
	return "$status"
}

show import examples/memory.jsonl
show get rollback
show impact endpoint
show forget endpoint --reason retired
show get rollback || true
[ "$status" -eq 3 ] # refused by the store
show explain rollback
