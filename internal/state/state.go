// Package state is what results from applying commits in order. Live writes,
// recovery, imports and peers all reach it through one function, Txn.apply.
//
// Applying an operation changes the facts about one record, and marks its
// version dead if they now say so. All that reaches further, such as a cascade
// or the loss of a subject, is worked out once by [Txn.Settle] and logged as
// local operations, so replay never has to decide anything.
//
// The package does no I/O, and its callers provide the locking.
package state

import (
	"crypto/ed25519"
	"math"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/closure"
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/table"
)

// Latest is the seq at which the writer reads: it sees every change.
const Latest = math.MaxUint64

// Identity is who the engine is in the commits it writes.
type Identity struct {
	Origin    string
	PublicKey ed25519.PublicKey
	TokenKey  commit.TokenKey
	// Stream is new at each start.
	Stream commit.Stream
}

// Progress says how far the log has been applied.
type Progress struct {
	Seq      uint64
	Records  uint32
	Versions uint32
	// Clock is the store's time at the last commit.
	Clock int64
	// Tip is the latest stream that this engine wrote.
	Tip commit.Stream
	// LogHash chains the hashes of all commits, in this log's order.
	LogHash commit.Hash
}

// Census counts records by logged state, and versions outside the graph.
type Census struct {
	States  [index.StateCount]int
	Waiting int
}

// State is one engine's memory.
type State struct {
	Graph    *index.Graph
	Tokens   commit.Tokenizer
	Identity Identity
	Progress Progress
	Census   Census

	Tables   table.Set
	Registry *policy.Registry
	Ledger   *ledger.Ledger
	Streams  *table.Table[commit.Stream, Stream]
	// Strays are the versions from elsewhere that have no number here.
	Strays        *table.Table[commit.Ref, Stray]
	lacks         *table.Table[Topic, []lack]
	unfiled       *table.Table[commit.Ref, []unfiledEvent]
	revocations   *table.Table[commit.EventID, Revocation]
	scopeErasures *table.Table[commit.Token, ScopeErasure]

	// Retired fetches a replaced version that has left memory.
	Retired closure.Versions

	resolver atomic.Pointer[closure.Resolver]
	subjects map[commit.Token]contest
	awaited  map[commit.Ref][]uint32    // a missing premise, and who waits for it
	standing map[authority][]Revocation // the revocations, by whom they name
	recent   map[uint32]*index.Head     // replaced versions not yet released
	expiries expiryQueue
	origins  origins
	watchers []*roaring.Bitmap
	watching sync.Mutex // Watch is called by readers, who share the lock
	txn      Txn
	scratch  scratch
}

// New returns the state of an empty log.
func New(identity Identity) *State {
	s := &State{
		Graph:    index.New(),
		Tokens:   commit.NewTokenizer(identity.TokenKey),
		Identity: identity,
		subjects: map[commit.Token]contest{},
		awaited:  map[commit.Ref][]uint32{},
		standing: map[authority][]Revocation{},
		recent:   map[uint32]*index.Head{},
	}
	s.Registry = policy.NewRegistry(&s.Tables)
	s.Ledger = ledger.New(&s.Tables)
	s.Streams = table.New[commit.Stream, Stream](&s.Tables, "streams")
	s.Strays = table.New[commit.Ref, Stray](&s.Tables, "strays")
	s.lacks = table.New[Topic, []lack](&s.Tables, "lacks")
	s.unfiled = table.New[commit.Ref, []unfiledEvent](&s.Tables, "unfiled")
	s.revocations = table.New[commit.EventID, Revocation](&s.Tables, "revocations")
	s.revocations.OnChange = s.fileRevocation
	s.scopeErasures = table.New[commit.Token, ScopeErasure](&s.Tables, "scope-erasures")
	return s
}

// Version returns any version by number. One that is dead may lack its content.
func (s *State) Version(num uint32) (*index.Head, error) {
	if head := s.Graph.HeadOf(num); head.Num == num {
		return head, nil
	}
	if head := s.recent[num]; head != nil {
		return head, nil
	}
	return s.Retired(num)
}

// Resolver returns the resolver if reads must consult it. It needs no lock.
func (s *State) Resolver() *closure.Resolver { return s.resolver.Load() }

// UseResolver turns the resolver on or off.
func (s *State) UseResolver(on bool) {
	switch {
	case !on:
		s.resolver.Store(nil)
	case s.Resolver() == nil:
		s.resolver.Store(closure.New(s.Graph, s.Progress.Seq))
	}
}

// StateOf returns the state of a record's newest head at a time.
func (s *State) StateOf(head *index.Head, now int64) index.State {
	state := head.StateAt(Latest, now)
	for resolver := s.Resolver(); state == index.Valid && resolver != nil; {
		// The resolver remembers its answers, so it is asked only about what is
		// durable. Anything newer was admitted on premises checked just now.
		visible, seq := s.Graph.ReadRecord(head.Record)
		if visible == nil || visible.Num != head.Num {
			break
		}
		switch resolver.Resolve(visible, seq) {
		case closure.Valid:
			return index.Valid
		case closure.Dead:
			return index.Stale
		}
	}
	return state
}
