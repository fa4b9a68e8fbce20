package premise

import (
	"context"
	"slices"
	"strings"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// sight is one caller's view of the state, while the writer is excluded.
type sight struct {
	*Store
	access *policy.Access
	now    int64
	// reader, if set, serves many reads of the history faster than one each.
	reader *history.Reader
}

// read runs a read that needs more than one head, and returns once all it saw
// is durable.
func (s *Store) read(ctx context.Context, read func(sight) error) error {
	if s.batch != nil {
		return errReadInBatch
	}
	return failure(s.engine.Read(ctx, func(now int64) error {
		access, err := s.accessUnder(s.engine.State.Registry.Current())
		if err != nil {
			return err
		}
		return read(sight{Store: s, access: access, now: now})
	}))
}

var errReadInBatch error = refuse(ErrInvalid, "only writes can be part of a batch; read before or after it")

func sees(access *policy.Access, head *index.Head) bool {
	return access.SeesAll() || access.Sees(head.Lane(), head.ScopeToken())
}

func (v sight) stateOf(head *index.Head) index.State { return v.engine.State.StateOf(head, v.now) }

// find returns the head of a record that the caller can see.
func (v sight) find(id string) (*index.Head, error) {
	if err := requireName("id", id); err != nil {
		return nil, err
	}
	head := v.graph.Find(id)
	if head == nil || head.Num == 0 || !sees(v.access, head) {
		return nil, notFound(id)
	}
	return head, nil
}

func notFound(id string) *Error {
	if _, isRef := commit.ParseRef(id); isRef {
		return refuse(ErrNotFound, "%q is a ref, which only cites, if_ref and check take; give the record's id", id).about(id)
	}
	return refuse(ErrNotFound, "there is no record %q; ids are case-sensitive, and search or list can find one", id).about(id)
}

// lane returns the stored name of a lane that exists.
func (v sight) lane(name string) (string, error) {
	if stored, exists := v.access.Policy.Lane(name); exists {
		return stored, nil
	}
	lanes := v.lanes()
	err := refuse(ErrInvalid, "lane %.80q does not exist; use one of %s", name, strings.Join(lanes, ", ")).field("lane")
	err.Lanes = lanes
	return "", err
}

// laneFilter is lane for a request in which none means all.
func (v sight) laneFilter(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	return v.lane(name)
}

// lanes lists the lanes that the caller can read.
func (v sight) lanes() []string {
	return slices.DeleteFunc(v.access.Policy.LaneNames(), func(lane string) bool { return !v.access.Sees(lane, commit.Token{}) })
}

func (v sight) require(power policy.Power) error {
	switch {
	case v.access.May(power):
		return nil
	case v.caller.Scope != "" && power.IsStoreWide():
		return refuse(ErrDenied, "a caller bound to a scope may not %s the whole store; leave scope out, or ask an operator", power)
	default:
		return refuse(ErrDenied, "profile %q may not %s; ask an operator", v.caller.Profile, power)
	}
}

// withReader runs use with one reader of the history for all its reads.
func (v *sight) withReader(use func() error) error {
	if v.reader != nil {
		return use()
	}
	defer func() { v.reader = nil }()
	return v.engine.History.Read(func(r *history.Reader) error {
		v.reader = r
		return use()
	})
}

// contentOf returns the content of any version, or "" if it was erased.
func (v *sight) contentOf(head *index.Head) (content string, err error) {
	if v.engine.State.TextErased(head) {
		return "", nil
	}
	if content = head.Content(); content != "" {
		return content, nil
	}
	err = v.withReader(func() error {
		text, err := v.reader.Text(state.Topic{Record: head.Record}, head.Born())
		if text != nil {
			content = text.Content
		}
		return err
	})
	return content, err
}

// showsContent is false for a record that is deleted, revoked or erased.
func showsContent(state index.State) bool { return state > index.Revoked }

// shownContent returns as much of a record's content as its state allows.
func (v *sight) shownContent(head *index.Head, current index.State) (string, error) {
	if !showsContent(current) {
		return "", nil
	}
	return v.contentOf(head)
}

// describeRecord describes a record in any state.
func (v *sight) describeRecord(head *index.Head, current index.State) (Record, error) {
	content, err := v.shownContent(head, current)
	return v.record(v.access, head, current, content), err
}
