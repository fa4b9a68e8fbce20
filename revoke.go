package premise

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/go-json-experiment/json"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// Revocation names exactly one of a key, a principal, a profile and a source.
type Revocation struct {
	Key       string `json:"key,omitzero"`
	Principal string `json:"principal,omitzero"`
	Profile   string `json:"profile,omitzero"`
	Source    string `json:"source,omitzero"`
	// Reason is required, and stays in the audit for good.
	Reason string `json:"reason"`
	// Since and Until bound the time of writing, both included. Without Until,
	// the authority can never write again, unless it is the operator profile or
	// the caller's own profile or principal: then Until is the time of the call.
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	Confirm bool      `json:"confirm,omitzero"`
	DryRun  bool      `json:"dry_run,omitzero"`
}

// RevocationChange is what [Store.Revoke] did.
type RevocationChange struct {
	Change
	// Revoked counts the records that the authority wrote, hidden ones included,
	// and RevokedSample has a few of their ids.
	Revoked       int      `json:"revoked"`
	RevokedSample []string `json:"revoked_sample,omitempty"`
	// Until is where the revocation ends, if it does.
	Until time.Time `json:"until,omitzero"`
}

// Revoke revokes all that an authority wrote, in the handle's scope if it has
// one, and makes stale all that rests on it. It stands: matching versions that
// are written or copied later are refused, and those that arrive are revoked.
// It needs the revoke power.
func (s *Store) Revoke(ctx context.Context, r Revocation) (RevocationChange, error) {
	if err := s.indexOrigins(ctx, policy.Revoke); err != nil {
		return RevocationChange{}, err
	}
	var result RevocationChange
	change, err := s.write(ctx, guard{r.Confirm, r.DryRun}, func(c *call) error {
		if err := cmp.Or(c.require(policy.Revoke), r.check()); err != nil {
			return err
		}
		if err := c.avoidLockout(&r); err != nil {
			return err
		}
		revoked, err := c.revoke(&r)
		c.collateral = append(c.collateral, revoked...)
		result.Revoked, result.RevokedSample, result.Until = len(revoked), c.sample(nil, revoked), r.Until
		return err
	})
	if result.Change = change; err != nil {
		return RevocationChange{}, err
	}
	return result, nil
}

// indexOrigins builds, while writes go on, the index that a caller with a power
// is about to need. What it leaves, the write does itself.
func (s *Store) indexOrigins(ctx context.Context, power policy.Power) (err error) {
	for more := s.batch == nil && s.pipeline == nil; more && err == nil; {
		err = s.read(ctx, func(v sight) error {
			more = v.access.May(power) && v.engine.State.IndexOrigins()
			return nil
		})
	}
	return err
}

func (r *Revocation) fact(scope commit.Token) state.Revocation {
	return state.Revocation{
		Key: r.Key, Principal: r.Principal, Profile: r.Profile, Source: r.Source, Since: nanos(r.Since), Until: nanos(r.Until), Scope: scope,
	}
}

func (r *Revocation) check() error {
	named := slices.DeleteFunc([]string{r.Key, r.Principal, r.Profile, r.Source}, func(name string) bool { return name == "" })
	if len(named) != 1 {
		return refuse(ErrInvalid, "give exactly one of key, principal, profile and source").field("key")
	}
	if !r.Until.IsZero() && r.Until.Before(r.Since) {
		return refuse(ErrInvalid, "until is before since; swap them").field("until")
	}
	return cmp.Or(
		checkName("key", r.Key), checkName("principal", r.Principal), checkName("profile", r.Profile), checkName("source", r.Source),
		requireText("reason", r.Reason, MaxReason),
	)
}

// avoidLockout ends a revocation now if it would otherwise stop the caller or the
// operator from ever repairing anything, since it cannot be undone.
func (c *call) avoidLockout(r *Revocation) error {
	own := r.Profile == c.caller.Profile || r.Principal == c.caller.Principal
	switch {
	case !own && r.Profile != policy.Operator:
		return nil
	case !own && nanos(r.Until) > c.now:
		return refuse(ErrDenied, "only an operator may revoke what operators have yet to write; give an until that has passed, or none").field("until")
	case !r.Until.IsZero():
		return nil
	case nanos(r.Since) > c.now:
		return refuse(ErrInvalid, "this would stop you or the operator from ever writing after since; give until as well").field("until")
	}
	// A version that follows another within one tick is stamped ahead of the clock.
	until := c.now
	for record := range roaring.Values(c.tx.WrittenBy(r.fact(c.scope))) {
		if head := c.graph.Head(record); head.Stamp > until && head.Stamp-c.now < int64(time.Millisecond) {
			until = head.Stamp
		}
	}
	r.Until = timeOf(until)
	return nil
}

// revoke logs a revocation, unless it stands already, and returns the records
// that it marked.
func (c *call) revoke(r *Revocation) (revoked []*index.Head, err error) {
	if c.tx.HasRevocation(r.fact(c.scope)) {
		return nil, nil
	}
	op := &commit.Op{Kind: commit.RevokeAuthority, Scope: c.scope, Reason: r.Reason}
	if op.Payload, err = json.Marshal(r.fact(commit.Token{})); err != nil { // the operation has the scope
		return nil, err
	}
	before := c.tx.Progress.Seq
	if err := c.tx.Do(op); err != nil {
		return nil, err
	}
	for record := range roaring.Values(c.tx.WrittenBy(r.fact(c.scope))) {
		if head := c.graph.Head(record); head.Since > before && c.tx.IsMarked(head, index.Revoked) {
			revoked = append(revoked, head)
		}
	}
	return revoked, nil
}
