package serve

import (
	"context"

	"github.com/premise/premise"
)

var effectFields = map[string]string{
	"attempt":       "The attempt number that effect_begin returned.",
	"cites":         "Ids or refs of the records that justify the change. It is refused if one of them is not valid.",
	"environment":   "Where the target is, such as prod or staging.",
	"evidence":      "What the probe or the rollback showed. It becomes the receipt.",
	"idempotent":    "Doing it twice is harmless, so it may be retried when its outcome is unknown.",
	"key":           "The idempotency key: a name for this one change that any later session would also choose, such as refund:order-42.",
	"lane":          "The lane in which the key is unique. The default is effects.",
	"lease_ms":      "How long from now the attempt may go unfinished before it counts as indeterminate. The default is 60000.",
	"op_id":         "The effect's op_id, as effect_begin returned it.",
	"overturn":      "Only after a conflict that asks for it: the committed effect was really undone, and its key may run again.",
	"payload":       "What will be sent, as text or any other JSON value. It is hashed and never stored. Give this or payload_hash.",
	"payload_hash":  "Your own hash of what will be sent.",
	"receipt":       "What the target answered. FULLY_COMMITTED needs one, which may be empty.",
	"session":       "The id that session_open returned.",
	"stale_premise": "Only effects carried out on a record that is no longer valid.",
	"state":         "FULLY_COMMITTED if it happened, ROLLED_BACK if it surely did not, INDETERMINATE_PARTIAL if you cannot tell.",
	"step":          "The name of the step that is done.",
	"target":        "The one resource that it changes, such as payments:/orders/42.",
	"unresolved":    "Only effects that are indeterminate, or were committed with no key.",
}

// effectFieldsWith returns effectFields with some descriptions replaced.
func effectFieldsWith(own map[string]string) map[string]string {
	for name, description := range effectFields {
		if own[name] == "" {
			own[name] = description
		}
	}
	return own
}

// EffectBeginRequest is the request of [EffectBegin].
type EffectBeginRequest struct {
	Session     string   `json:"session"`
	Target      string   `json:"target"`
	Environment string   `json:"environment"`
	Key         string   `json:"key,omitzero"`
	Payload     Payload  `json:"payload,omitzero"`
	PayloadHash string   `json:"payload_hash,omitzero"`
	Lane        string   `json:"lane,omitzero"`
	Cites       []string `json:"cites,omitzero"`
	Latest      bool     `json:"latest,omitzero"`
	Idempotent  bool     `json:"idempotent,omitzero"`
	LeaseMS     Millis   `json:"lease_ms,omitzero"`
}

// EffectBegin records an intent and says whether to act on it.
var EffectBegin = define(Operation{
	Name: "effect_begin",
	Description: "Call this before changing anything outside memory, such as sending, paying or deploying. Act only if " +
		"the status is run, and then call effect_finish. If it is done, the change was made before: use the receipt. If " +
		"it is refused as indeterminate or blocked, check the target yourself and call effect_resolve first.",
	Writes: true, fields: effectFields,
}, func(ctx context.Context, store *premise.Store, r EffectBeginRequest) (premise.Begun, error) {
	intent := premise.Intent{
		Session: r.Session, Key: r.Key, Target: r.Target, Environment: r.Environment, PayloadHash: r.PayloadHash,
		Lane: r.Lane, Cites: r.Cites, Latest: r.Latest, Idempotent: r.Idempotent, Lease: r.LeaseMS.lease(),
	}
	switch {
	case r.Payload.null && r.PayloadHash != "": // beside a hash, null means left out
	case r.Payload.given:
		intent.Payload = []byte(r.Payload.text)
	case r.PayloadHash == "":
		return premise.Begun{}, invalid("payload", "give payload or payload_hash, so that a key reused for another change is noticed")
	}
	return store.EffectBegin(ctx, intent)
})

// EffectReply is the reply of the operations on one effect.
type EffectReply struct {
	Effect premise.Effect `json:"effect"`
}

func effectReply(effect premise.Effect, err error) (EffectReply, error) {
	return EffectReply{effect}, err
}

// EffectFinishRequest is the request of [EffectFinish].
type EffectFinishRequest struct {
	OpID    string              `json:"op_id"`
	Attempt int                 `json:"attempt"`
	State   premise.EffectState `json:"state"`
	Receipt *string             `json:"receipt,omitzero"`
}

// EffectFinish records how an attempt ended.
var EffectFinish = define(Operation{
	Name: "effect_finish",
	Description: "Record how an attempt that effect_begin let run has ended. After a timeout or an unclear error, say " +
		"INDETERMINATE_PARTIAL: ROLLED_BACK lets the key run again.",
	Writes: true, pipelined: true, fields: effectFields,
}, func(ctx context.Context, store *premise.Store, r EffectFinishRequest) (EffectReply, error) {
	outcome := premise.Outcome{State: r.State}
	if r.Receipt != nil {
		outcome.Receipt = *r.Receipt
	} else if r.State == premise.FullyCommitted {
		return EffectReply{}, invalid("receipt", "%s needs a receipt; give what the target answered, or an empty string", r.State)
	}
	return effectReply(store.EffectFinish(ctx, r.OpID, r.Attempt, outcome))
})

// EffectRenewRequest is the request of [EffectRenew].
type EffectRenewRequest struct {
	OpID    string `json:"op_id"`
	Attempt int    `json:"attempt"`
	LeaseMS Millis `json:"lease_ms,omitzero"`
}

// EffectRenew extends an attempt's lease.
var EffectRenew = define(Operation{
	Name:        "effect_renew",
	Description: "Extend the lease of an attempt that is still running. Once a lease has ended, this is refused as conflict.",
	Writes:      true, pipelined: true, fields: effectFields,
}, func(ctx context.Context, store *premise.Store, r EffectRenewRequest) (EffectReply, error) {
	return effectReply(store.EffectRenew(ctx, r.OpID, r.Attempt, r.LeaseMS.lease()))
})

// EffectStepRequest is the request of [EffectStep].
type EffectStepRequest struct {
	OpID    string `json:"op_id"`
	Attempt int    `json:"attempt"`
	Step    string `json:"step"`
}

// EffectStep marks one step of an attempt as done.
var EffectStep = define(Operation{
	Name:        "effect_step",
	Description: "Mark one step of an effect that has several as done, so that a successor can see how far it got.",
	Writes:      true, pipelined: true, fields: effectFields,
}, func(ctx context.Context, store *premise.Store, r EffectStepRequest) (EffectReply, error) {
	return effectReply(store.EffectStep(ctx, r.OpID, r.Attempt, r.Step))
})

// EffectResolveRequest is the request of [EffectResolve].
type EffectResolveRequest struct {
	OpID string `json:"op_id"`
	premise.Resolution
}

// EffectResolve records the truth about an effect.
var EffectResolve = define(Operation{
	Name: "effect_resolve",
	Description: "Record what you found when you checked the target of an unresolved effect, or that you undid it. " +
		"Never guess: FULLY_COMMITTED stops its key from running for good, and ROLLED_BACK lets it run again.",
	Writes: true, pipelined: true,
	fields: effectFieldsWith(map[string]string{
		"state":   "FULLY_COMMITTED if it happened, ROLLED_BACK if it did not or was undone.",
		"attempt": "The attempt that you checked. The call is refused if another has begun since.",
	}),
}, func(ctx context.Context, store *premise.Store, r EffectResolveRequest) (EffectReply, error) {
	return effectReply(store.EffectResolve(ctx, r.OpID, r.Resolution))
})

// EffectGetRequest is the request of [EffectGet].
type EffectGetRequest struct {
	OpID string `json:"op_id"`
}

// EffectGet shows one effect.
var EffectGet = define(Operation{
	Name: "effect_get", Description: "Show one effect, with its steps, its receipt and all other evidence.", fields: effectFields,
}, func(ctx context.Context, store *premise.Store, r EffectGetRequest) (EffectReply, error) {
	return effectReply(store.EffectGet(ctx, r.OpID))
})

// EffectListRequest is the request of [EffectList].
type EffectListRequest = premise.EffectListOptions

// EffectList lists effects.
var EffectList = define(Operation{
	Name:        "effect_list",
	Description: "List the changes that sessions made to the outside world, oldest first.",
	fields: effectFieldsWith(map[string]string{
		"session": "Only this session's effects.",
		"key":     "Only effects with this idempotency key.",
		"state":   "Only effects in this state: IN_FLIGHT, FULLY_COMMITTED, ROLLED_BACK or INDETERMINATE_PARTIAL.",
	}),
}, func(ctx context.Context, store *premise.Store, r EffectListRequest) (premise.EffectPage, error) {
	return store.EffectList(ctx, r)
})

// AcceptGapRequest is the request of [AcceptGap].
type AcceptGapRequest struct {
	Reason string `json:"reason"`
}

// AcceptGap lets effects begin again after a restore.
var AcceptGap = define(Operation{
	Name: "accept_gap",
	Description: "Let effects begin again in a store that was restored without its archive. A key that ran after the " +
		"backup was made is unknown to the store, and can then run a second time.",
	Writes: true, Privileged: true,
}, func(ctx context.Context, store *premise.Store, r AcceptGapRequest) (premise.Change, error) {
	return store.AcceptGap(ctx, r.Reason)
})
