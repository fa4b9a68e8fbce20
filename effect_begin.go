package premise

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/policy"
)

// Intent is a change that a session is about to make to the outside world.
type Intent struct {
	Session string
	// Key names the change, for good, in its lane and scope. An effect that
	// commits without one is quarantined.
	Key string
	// Target is the one resource that it changes, and Environment where that is.
	Target, Environment string
	// Payload is hashed and never stored. Give it or PayloadHash.
	Payload     []byte
	PayloadHash string
	// Lane is effects by default.
	Lane   string
	Cites  []string
	Latest bool
	// Idempotent declares that doing it twice is harmless, so that it may be
	// retried when its outcome is unknown.
	Idempotent bool
	// Lease is how long the attempt may go without a finish or a renewal before it
	// counts as indeterminate: [DefaultLease] if zero.
	Lease time.Duration
}

// BeginStatus says whether to carry out an effect.
type BeginStatus string

const (
	// StatusRun means that the caller, and nobody else, is to carry it out.
	StatusRun BeginStatus = "run"
	// StatusDone means that it has been carried out, and must not be again.
	StatusDone BeginStatus = "done"
)

// Begun is the answer to an intent.
type Begun struct {
	Status  BeginStatus `json:"status"`
	OpID    string      `json:"op_id"`
	Attempt int         `json:"attempt"`
	Receipt string      `json:"receipt,omitzero"`
	// Erased says that the effect is done but its receipt is gone.
	Erased bool `json:"erased,omitzero"`
}

// MarshalJSONTo implements json.MarshalerTo. A stored receipt is written even if
// it is empty.
func (b Begun) MarshalJSONTo(enc *jsontext.Encoder) error {
	type fields Begun
	reply := struct {
		fields
		Receipt *string `json:"receipt,omitzero"`
	}{fields: fields(b)}
	if b.Receipt != "" || b.Status == StatusDone && !b.Erased {
		reply.Receipt = &b.Receipt
	}
	return json.MarshalEncode(enc, &reply)
}

// EffectBegin makes an intent durable and says whether to carry it out. Do so
// only on [StatusRun], and then call [Store.EffectFinish]. [RunEffect] does both.
func (s *Store) EffectBegin(ctx context.Context, intent Intent) (begun Begun, err error) {
	if s.batch != nil {
		return Begun{}, refuse(ErrInvalid, "an intent must be durable before it is acted on; begin the effect outside the batch")
	}
	if s.pipeline != nil {
		s = s.derive()
		s.pipeline = nil
	}
	if err := intent.prepare(); err != nil {
		return Begun{}, err
	}
	var unclaimed *pendingClaim
	_, err = s.write(ctx, guard{}, func(c *call) (err error) {
		begun, unclaimed, err = c.begin(&intent)
		return err
	})
	switch {
	case err != nil:
		return Begun{}, err
	case unclaimed != nil:
		return s.claim(ctx, unclaimed)
	default:
		return begun, nil
	}
}

// prepare checks the intent and fills in its defaults.
func (in *Intent) prepare() (err error) {
	if ledger.Blank(in.Key) {
		in.Key = ""
	}
	if in.PayloadHash == "" {
		in.PayloadHash = ledger.Hash(in.Payload)
	} else if in.Payload != nil {
		return refuse(ErrInvalid, "give payload or payload_hash, not both").field("payload_hash")
	}
	in.Lane = cmp.Or(in.Lane, policy.EffectsLane)
	in.Lease, err = leaseOf(in.Lease)
	return cmp.Or(
		requireFilled("target", in.Target, MaxTarget), requireFilled("environment", in.Environment, MaxName),
		checkText("key", in.Key, MaxName), requireName("payload_hash", in.PayloadHash), err,
	)
}

// requireFilled is requireText with the manifest's wider notion of blank.
func requireFilled(field, text string, limit int) error {
	if ledger.Blank(text) {
		text = ""
	}
	return requireText(field, text, limit)
}

func leaseOf(lease time.Duration) (time.Duration, error) {
	if lease < 0 || lease > MaxLease {
		return 0, refuse(ErrInvalid, "a lease must be positive and at most %s; take a shorter one and renew it", MaxLease).field("lease_ms")
	}
	return cmp.Or(lease, DefaultLease), nil
}

func (c *call) effectKey(lane, scope, key string) commit.Token {
	if key == "" {
		return commit.Token{}
	}
	return c.tx.Tokens.Token("effect", lane, scope, key)
}

// begin answers an intent. An attempt that comes with a claim may not run yet.
func (c *call) begin(intent *Intent) (Begun, *pendingClaim, error) {
	session, err := c.findSession("session", intent.Session)
	if err != nil {
		return Begun{}, nil, err
	}
	lane, err := c.lane(intent.Lane)
	if err == nil {
		err = c.mayWrite(lane, c.scope)
	}
	if err != nil {
		return Begun{}, nil, err
	}
	if session.First(commit.ReleaseSession) != nil {
		return Begun{}, nil, refuse(ErrConflict, "session %s is released and takes no more effects; open another", session.ID).field("session")
	}
	in := &ledger.Intent{
		Session: session.ID, Lane: lane, Scope: c.scope, Key: c.effectKey(lane, c.caller.Scope, intent.Key), Environment: intent.Environment,
		Text: ledger.Text{Scope: c.caller.Scope, Key: intent.Key, Target: intent.Target, PayloadHash: intent.PayloadHash},
	}
	answer, effect := c.ledger().Decide(in)
	if answer != ledger.Run {
		begun, err := c.decline(answer, effect)
		return begun, nil, err
	}
	return c.attempt(intent, in, effect)
}

// decline words any answer but Run.
func (v sight) decline(answer ledger.Answer, e *ledger.Effect) (Begun, error) {
	var err *Error
	switch answer {
	case ledger.Done:
		return Begun{Status: StatusDone, OpID: e.ID, Attempt: e.Begin.Attempt, Receipt: e.Receipt.Note(), Erased: e.Receipt.Text == nil}, nil
	case ledger.Mismatch:
		err = v.refuseOver(e, ErrConflict, "this key belongs to effect %s, which has another target, environment or payload; repeat that one exactly, or use a new key").field("key")
	case ledger.Spent:
		err = v.refuseOver(e, ErrConflict, "this key belongs to effect %s, whose text is erased or was withheld; use a new key").field("key")
	case ledger.Unknown:
		err = v.refuseOver(e, ErrIndeterminate, "effect %s may or may not have happened; probe its target, record what you find with effect_resolve, then begin again")
	case ledger.Blocked:
		err = v.refuseOver(e, ErrBlocked, "effect %s, on the same target or of a session that this one resumes, is unresolved; probe it and record what you find with effect_resolve")
	default:
		err = v.refuseOver(e, ErrBusy, "effect %s is in flight; do not carry it out, and ask again later")
	}
	return Begun{}, err
}

// attempt logs a new effect, or the next attempt of one to retry.
func (c *call) attempt(intent *Intent, in *ledger.Intent, retried *ledger.Effect) (Begun, *pendingClaim, error) {
	if c.ledger().HasGap() {
		return Begun{}, nil, refuse(ErrBlocked, "this store was restored without its latest effects, so a key that has run may be missing; an operator must check, then call accept_gap")
	}
	premises, err := c.bind(intent.Cites, intent.Latest)
	if err != nil {
		return Begun{}, nil, err
	}
	event := c.tx.NextEvent()
	fact := &ledger.Fact{Kind: commit.BeginEffect, Text: &in.Text, Detail: ledger.Detail{
		Session: in.Session, Attempt: 1, Position: c.ledger().Position(in.Session), Environment: in.Environment,
		Idempotent: intent.Idempotent, Until: c.now + int64(intent.Lease),
	}}
	for _, premise := range premises {
		fact.Cites = append(fact.Cites, c.graph.Ref(premise.Num))
	}
	topic := &ledger.Topic{ID: event.Name(commit.CallPrefix), Lane: in.Lane, Scope: in.Scope, Key: in.Key, Home: c.access.Policy.Lanes[in.Lane].Home}
	if retried != nil {
		topic, fact.Attempt, fact.Seen = retried.Topic, retried.Begin.Attempt+1, c.ledger().Seen(retried.Topic)
	}
	begun := Begun{Status: StatusRun, OpID: topic.ID, Attempt: fact.Attempt}
	var unclaimed *pendingClaim
	if fact.Claims = c.ledger().InMesh() && !topic.Home && in.Key != (commit.Token{}); fact.Claims {
		unclaimed = &pendingClaim{
			Claim: ledger.Claim{Effect: topic.ID, Intent: event}, claimer: c.ledger().Claimer(),
			intent: in, begun: begun, round: topic.NextRound(), seen: fact.Seen,
		}
		if unclaimed.claimer == nil {
			return Begun{}, nil, refuse(ErrUnavailable, "this store is part of a mesh, and cannot claim the key without it; connect it to the mesh, or use a home lane")
		}
	}
	return begun, unclaimed, c.tx.Record(topic, fact)
}
