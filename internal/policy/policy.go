// Package policy says which lanes exist and what each profile may do.
package policy

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// The lanes and profiles that every store has.
const (
	DefaultLane = "facts"
	EffectsLane = "effects"
	Operator    = "operator"
	Agent       = "agent"
)

// AllLanes in a profile's list stands for every lane.
const AllLanes = "*"

// Policy is immutable once it is in force.
type Policy struct {
	Lanes    map[string]Lane    `json:"lanes"`
	Profiles map[string]Profile `json:"profiles"`
	// BulkThreshold is how many records a call may invalidate before it needs
	// confirming, and BulkPerHour how many such calls a profile may make.
	BulkThreshold int `json:"bulk_threshold"`
	BulkPerHour   int `json:"bulk_per_hour"`
}

// Lane is a kind of record, with rules: a schema for its content, whether it
// must be signed, and whether its text stays at home on the engine that wrote it.
type Lane struct {
	LaneFile
	// Adopted is set while only other engines declare the lane.
	Adopted *Adoption `json:"adopted,omitzero"`
}

// Profile is what a caller may do. It may read whatever it may write.
type Profile struct {
	Read  []string `json:"read"          toml:"read"`
	Write []string `json:"write"         toml:"write"`
	May   []Power  `json:"may,omitempty" toml:"may,omitempty"`
}

// Power is something that a profile may do besides reading and writing lanes.
type Power string

const (
	Erase      Power = "erase"
	Revoke     Power = "revoke"
	Import     Power = "import"
	Export     Power = "export"
	Administer Power = "administer" // policy, keys and tokens
)

var powers = []Power{Erase, Revoke, Import, Export, Administer}

// IsStoreWide reports whether the power cannot be confined to a scope.
func (p Power) IsStoreWide() bool { return p == Administer || p == Export }

// Default returns the policy of a new store.
func Default() *Policy {
	all := []string{AllLanes}
	return &Policy{
		Lanes: map[string]Lane{DefaultLane: {}, "preferences": {}, "procedures": {}, EffectsLane: {}},
		Profiles: map[string]Profile{
			Operator: {Read: all, Write: all, May: powers},
			Agent:    {Read: all, Write: all},
		},
		BulkThreshold: 1000,
		BulkPerHour:   10,
	}
}

// LaneName returns the stored form of a lane's name, which ignores case and
// how an accent is encoded.
func LaneName(name string) string { return norm.NFC.String(strings.ToLower(name)) }

// Lane returns the [LaneName] of a name, and whether the policy has that lane.
func (p *Policy) Lane(name string) (stored string, exists bool) {
	if _, exists = p.Lanes[name]; !exists {
		name = LaneName(name)
		_, exists = p.Lanes[name]
	}
	return name, exists
}

// LaneNames lists the lanes in order.
func (p *Policy) LaneNames() []string { return slices.Sorted(maps.Keys(p.Lanes)) }

// WithLane returns a copy of the policy that has one more lane.
func (p *Policy) WithLane(name string, lane Lane) *Policy {
	next := *p
	next.Lanes = maps.Clone(p.Lanes)
	next.Lanes[name] = lane
	return &next
}
