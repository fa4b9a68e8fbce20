package invalidation

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// DeadDependents visits the versions that the reverse index has let go of and
// that cite one version of a record, or any if num is 0.
type DeadDependents func(record, num uint32, visit func(dependent uint32)) error

// realmOf is a record's versions in one realm. That is all of them, unless its id
// was made twice.
type realmOf struct {
	record uint32
	realm  commit.Realm
}

// Derived returns the other records of which any version, alive or dead, rests
// at any depth on any version of some records. Each head, given or returned,
// stands only for the versions in its own realm. The caller excludes the writer.
func Derived(g *index.Graph, sources []*index.Head, version func(uint32) (*index.Head, error), dead DeadDependents) ([]*index.Head, error) {
	var versions roaring.Bitmap
	var queue, buffer []uint32
	reach := func(num uint32) {
		if num <= g.Versions() && versions.CheckedAdd(num) {
			queue = append(queue, num)
		}
	}
	listed := map[realmOf]bool{}
	for _, source := range sources {
		listed[realmOf{source.Record, source.Realm()}] = true
		dependents := slices.Clone(g.RecordDependents(source.Record, &buffer))
		if err := dead(source.Record, 0, func(num uint32) { dependents = append(dependents, num) }); err != nil {
			return nil, err
		}
		for _, num := range dependents {
			if rests, err := restsOn(g, num, source, version); err != nil {
				return nil, err
			} else if rests {
				reach(num)
			}
		}
	}
	var derived []*index.Head
	for i := 0; i < len(queue); i++ {
		num, head := queue[i], g.HeadOf(queue[i])
		found, err := inRealmOf(g, num, version)
		if err != nil {
			return nil, err
		}
		if key := (realmOf{head.Record, found.Realm()}); !listed[key] {
			listed[key], derived = true, append(derived, found)
		}
		for _, dependent := range g.Dependents(num, &buffer) {
			// The reverse index is by record, so this may cite a later version.
			if head.Num != num {
				if citing, err := version(dependent); err != nil {
					return nil, err
				} else if !cites(citing, num) {
					continue
				}
			}
			reach(dependent)
		}
		if err := dead(head.Record, num, reach); err != nil {
			return nil, err
		}
	}
	return derived, nil
}

// inOneRealm reports whether all of a record's versions are in a head's realm.
func inOneRealm(head *index.Head) bool {
	return head.Num != 0 && !slices.ContainsFunc(head.Notes().Rivals, func(rival index.Rival) bool { return rival.Realm != head.Realm() })
}

// inRealmOf returns the head of a version's record if that is in the version's
// realm, and otherwise the version.
func inRealmOf(g *index.Graph, num uint32, version func(uint32) (*index.Head, error)) (*index.Head, error) {
	head := g.HeadOf(num)
	if inOneRealm(head) {
		return head, nil
	}
	own, err := version(num)
	if err != nil || own.Realm() != head.Realm() {
		return own, err
	}
	return head, nil
}

// restsOn reports whether a dependent of the source's record cites a version in
// the source's realm.
func restsOn(g *index.Graph, dependent uint32, source *index.Head, version func(uint32) (*index.Head, error)) (bool, error) {
	if inOneRealm(source) || dependent > g.Versions() {
		return true, nil
	}
	citing, err := version(dependent)
	if err != nil {
		return false, err
	}
	for i := range citing.CiteCount() {
		if cite := citing.Cite(i); g.Owner(cite) == source.Record {
			if cited, err := version(cite); err != nil || cited.Realm() == source.Realm() {
				return err == nil, err
			}
		}
	}
	return false, nil
}

func cites(head *index.Head, num uint32) bool {
	for i := range head.CiteCount() {
		if head.Cite(i) == num {
			return true
		}
	}
	return false
}
