package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/premise/premise/internal/commit"
)

// Adoption is what a lane brought with it from another engine.
type Adoption struct {
	// Readers and Writers name the profiles that could use the lane there. A
	// wildcard here covers the lane only for those.
	Readers []string `json:"readers"`
	Writers []string `json:"writers"`
	// SchemaTime is when the lane's schema was declared.
	SchemaTime int64 `json:"schema_time,omitzero,string"`
}

// adopting returns the policy with the lanes that it does not declare and
// another engine's does, as of a time.
func (p *Policy) adopting(other *Policy, time int64) *Policy {
	next := *p
	next.Lanes = maps.Clone(p.Lanes)
	var accesses map[string]*Access
	for name, lane := range other.Lanes {
		held, ok := p.Lanes[name]
		if ok && held.Adopted == nil || name == AllLanes || name == "" {
			continue
		}
		if accesses == nil {
			accesses = other.accesses()
		}
		if lane.Adopted == nil {
			lane.Adopted = adoptionOf(name, accesses)
			if lane.Schema != "" {
				lane.Adopted.SchemaTime = time
			}
		}
		if ok {
			lane = stricter(held, lane)
		}
		next.Lanes[name] = lane
	}
	return &next
}

func (p *Policy) accesses() map[string]*Access {
	accesses := map[string]*Access{}
	for name := range p.Profiles {
		accesses[name] = p.Access(name, commit.Token{})
	}
	return accesses
}

func adoptionOf(lane string, accesses map[string]*Access) *Adoption {
	adoption := new(Adoption)
	for _, name := range slices.Sorted(maps.Keys(accesses)) {
		if accesses[name].read.has(lane) {
			adoption.Readers = append(adoption.Readers, name)
		}
		if accesses[name].write.has(lane) {
			adoption.Writers = append(adoption.Writers, name)
		}
	}
	return adoption
}

// stricter keeps every restriction of two accounts of a lane, and the later
// schema. So the order in which they arrive does not matter.
func stricter(a, b Lane) Lane {
	if cmp.Or(cmp.Compare(a.Adopted.SchemaTime, b.Adopted.SchemaTime), cmp.Compare(a.Schema, b.Schema)) < 0 {
		a, b = b, a
	}
	return Lane{
		LaneFile{Schema: a.Schema, Signed: a.Signed || b.Signed, Home: a.Home || b.Home},
		&Adoption{common(a.Adopted.Readers, b.Adopted.Readers), common(a.Adopted.Writers, b.Adopted.Writers), a.Adopted.SchemaTime},
	}
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(name string) bool { return !slices.Contains(b, name) })
}
