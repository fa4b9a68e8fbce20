// Package fuzz holds the campaigns that test a store as a whole. It has only
// tests.
//
// Each is seeded, and brief by default. A failure prints the command that
// replays it. PREMISE_HISTORIES sets how many random histories a campaign runs,
// and PREMISE_SEED the first of them. Those that fail the disk or cut the power
// take PREMISE_STEPS instead: "all", or one step's number.
package fuzz
