package state

import (
	"math"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// origins finds records by who wrote them and for which scope, so that a
// revocation or a scope's erasure need not look at the rest. It is built when
// first asked. Its sets only grow, so what they hold must be checked.
type origins struct {
	mu          sync.Mutex // among readers, who share the state's lock
	changed     *roaring.Bitmap
	byAuthority map[authority]*roaring.Bitmap
	byScope     map[commit.Token]*roaring.Bitmap
}

// IndexOrigins does a bounded part of the work that a revocation or a scope's
// erasure would otherwise begin with, and reports whether any is left. The
// caller excludes the writer.
func (s *State) IndexOrigins() (more bool) { return s.indexOrigins(8192) }

func (s *State) indexOrigins(most int) (more bool) {
	o := &s.origins
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.changed == nil {
		o.changed, o.byAuthority, o.byScope = s.Watch(), map[authority]*roaring.Bitmap{}, map[commit.Token]*roaring.Bitmap{}
	}
	for record := range roaring.Values(o.changed) {
		if most--; most < 0 {
			o.changed.RemoveRange(0, uint64(record))
			return true
		}
		if record <= s.Graph.Records() { // or it was rolled back
			o.add(s.Graph.Head(record))
		}
	}
	o.changed.Clear()
	return false
}

func (o *origins) add(head *index.Head) {
	for _, author := range head.Authors() {
		for _, name := range authoritiesOf(author.Provenance) {
			if set := o.byAuthority[name]; set != nil {
				set.Add(head.Record)
			} else if name.name != "" {
				name.name = strings.Clone(name.name) // it may point into a commit
				o.byAuthority[name] = roaring.BitmapOf(head.Record)
			}
		}
	}
	for _, realm := range textPlaces(head) {
		o.addToScope(realm.Scope, head.Record)
	}
	for _, waiting := range head.Notes().Waiting { // with its text or not
		o.addToScope(waiting.Op.Scope, head.Record)
	}
}

func (o *origins) addToScope(scope commit.Token, record uint32) {
	if set := o.byScope[scope]; set != nil {
		set.Add(record)
	} else if scope != (commit.Token{}) {
		o.byScope[scope] = roaring.BitmapOf(record)
	}
}

// WrittenBy returns the records whose current version may be by the authority
// that a revocation names, and in its scope.
func (tx *Txn) WrittenBy(r Revocation) *roaring.Bitmap {
	o, records := tx.caughtUpOrigins(), roaring.New()
	for _, name := range r.authorities() {
		switch set := o.byAuthority[name]; {
		case set == nil:
		case r.Scope == commit.Token{}:
			records.Or(set)
		default:
			records.Or(roaring.And(set, tx.InScope(r.Scope)))
		}
	}
	return tx.existing(records)
}

// InScope returns the records of which some version or note may be in a scope.
func (tx *Txn) InScope(scope commit.Token) *roaring.Bitmap {
	if set := tx.caughtUpOrigins().byScope[scope]; set != nil {
		return tx.existing(set.Clone())
	}
	return roaring.New()
}

func (tx *Txn) caughtUpOrigins() *origins {
	tx.Expose()
	tx.indexOrigins(math.MaxInt)
	return &tx.origins
}

// existing takes out of a set the records that were rolled back.
func (s *State) existing(records *roaring.Bitmap) *roaring.Bitmap {
	records.RemoveRange(uint64(s.Graph.Records())+1, roaring.MaxRange)
	return records
}
