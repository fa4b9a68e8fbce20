package policy

import (
	"slices"

	"github.com/premise/premise/internal/commit"
)

// Access is what one caller may see and do under one policy. Every decision
// about visibility is made by [Access.Sees].
type Access struct {
	Policy *Policy
	// Scope is the token of the scope that the caller is bound to, if any.
	Scope       commit.Token
	read, write laneSet
	may         []Power
}

// laneSet is the lanes listed, or every lane but some.
type laneSet struct {
	all           bool
	lanes, except []string
}

func (s laneSet) has(lane string) bool {
	if s.all {
		return !slices.Contains(s.except, lane)
	}
	return slices.Contains(s.lanes, lane)
}

// laneSet resolves a profile's list. allowed says whether a wildcard covers an
// adopted lane.
func (p *Policy) laneSet(list []string, allowed func(*Adoption) bool) laneSet {
	if !slices.Contains(list, AllLanes) {
		return laneSet{lanes: append([]string{}, list...)}
	}
	set := laneSet{all: true}
	for name, lane := range p.Lanes {
		if lane.Adopted != nil && !allowed(lane.Adopted) && !slices.Contains(list, name) {
			set.except = append(set.except, name)
		}
	}
	if set.except != nil {
		set.lanes = slices.DeleteFunc(p.LaneNames(), func(name string) bool { return !set.has(name) })
	}
	return set
}

// Access returns what a profile may do in a scope, or nil if there is no such
// profile.
func (p *Policy) Access(name string, scope commit.Token) *Access {
	profile, ok := p.Profiles[name]
	if !ok {
		return nil
	}
	readable := slices.Compact(slices.Sorted(slices.Values(slices.Concat(profile.Read, profile.Write))))
	read := p.laneSet(readable, func(a *Adoption) bool { return name == Operator || slices.Contains(a.Readers, name) })
	write := p.laneSet(profile.Write, func(a *Adoption) bool { return name == Operator || slices.Contains(a.Writers, name) })
	return &Access{p, scope, read, write, profile.May}
}

// Sees reports whether the caller may know of what is in a lane and scope.
func (a *Access) Sees(lane string, scope commit.Token) bool { return a.SeesIn(lane, &scope) }

// SeesIn is Sees without the copy of the token, which a read would notice.
func (a *Access) SeesIn(lane string, scope *commit.Token) bool {
	return (*scope == a.Scope || a.Scope == commit.Token{} || *scope == commit.Token{}) && a.read.has(lane)
}

// SeesAll reports whether nothing is hidden from the caller.
func (a *Access) SeesAll() bool {
	return a.read.all && a.read.except == nil && a.Scope == commit.Token{}
}

// Lanes lists the lanes that the caller may read, or is nil for all of them.
func (a *Access) Lanes() []string { return a.read.lanes }

// Writes reports whether the caller may change what is in a lane and scope.
func (a *Access) Writes(lane string, scope commit.Token) bool {
	return (scope == a.Scope || a.Scope == commit.Token{}) && a.write.has(lane)
}

// May reports whether the caller has a power.
func (a *Access) May(power Power) bool {
	return slices.Contains(a.may, power) && (a.Scope == commit.Token{} || !power.IsStoreWide())
}

// MayManageTokens reports whether the caller may make, list and revoke tokens.
// If it is bound to a scope, that holds only for the scope's own.
func (a *Access) MayManageTokens() bool { return slices.Contains(a.may, Administer) }
