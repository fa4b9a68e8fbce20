// Package fuzz holds the campaigns that test a store as a whole. It has only
// tests.
//
// Each is seeded, and brief by default. A failure prints the command that
// replays it. PREMISE_HISTORIES sets how many random histories the model,
// visibility and linearizability tests run, and PREMISE_SEED the first of them.
package fuzz
