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

// laneSet is every lane, or those listed.
type laneSet struct {
	all   bool
	lanes []string
}

func (s laneSet) has(lane string) bool { return s.all || slices.Contains(s.lanes, lane) }

func laneSetOf(list []string) laneSet {
	if slices.Contains(list, AllLanes) {
		return laneSet{all: true}
	}
	return laneSet{lanes: append([]string{}, list...)}
}

// Access returns what a profile may do in a scope, or nil if there is no such
// profile.
func (p *Policy) Access(name string, scope commit.Token) *Access {
	profile, ok := p.Profiles[name]
	if !ok {
		return nil
	}
	return &Access{p, scope, laneSetOf(profile.Read), laneSetOf(profile.Write), profile.May}
}

// Sees reports whether the caller may know of what is in a lane and scope.
func (a *Access) Sees(lane string, scope commit.Token) bool {
	return (scope == a.Scope || a.Scope == commit.Token{} || scope == commit.Token{}) && a.read.has(lane)
}

// SeesAll reports whether nothing is hidden from the caller.
func (a *Access) SeesAll() bool { return a.read.all && a.Scope == commit.Token{} }

// Lanes lists the lanes that the caller may read, or is nil for all of them.
func (a *Access) Lanes() []string { return a.read.lanes }

// Writes reports whether the caller may change what is in a lane and scope.
func (a *Access) Writes(lane string, scope commit.Token) bool {
	return (scope == a.Scope || a.Scope == commit.Token{}) && a.write.has(lane)
}

// May reports whether the caller has a power.
func (a *Access) May(power Power) bool { return slices.Contains(a.may, power) }
