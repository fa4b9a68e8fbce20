package client

import (
	"context"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/serve"
)

// Ledger lets [premise.RunEffect] work through a client.
func Ledger(c Client) premise.Ledger { return clientLedger{c} }

type clientLedger struct{ client Client }

func (l clientLedger) EffectBegin(ctx context.Context, in premise.Intent) (premise.Begun, error) {
	request := serve.EffectBeginRequest{
		Session: in.Session, Target: in.Target, Environment: in.Environment, Key: in.Key, PayloadHash: in.PayloadHash,
		Lane: in.Lane, Cites: in.Cites, Latest: in.Latest, Idempotent: in.Idempotent, LeaseMS: serve.MillisOf(in.Lease),
	}
	// The payload stays in this process, and need not be text.
	if in.PayloadHash == "" {
		request.PayloadHash = ledger.Hash(in.Payload)
	} else if in.Payload != nil {
		request.Payload = serve.PayloadOf("") // for the store to refuse
	}
	return Do(ctx, l.client, serve.EffectBegin, request)
}

func (l clientLedger) EffectRenew(ctx context.Context, opID string, attempt int, lease time.Duration) (premise.Effect, error) {
	return effectOf(Do(ctx, l.client, serve.EffectRenew, serve.EffectRenewRequest{OpID: opID, Attempt: attempt, LeaseMS: serve.MillisOf(lease)}))
}

func (l clientLedger) EffectFinish(ctx context.Context, opID string, attempt int, o premise.Outcome) (premise.Effect, error) {
	return effectOf(Do(ctx, l.client, serve.EffectFinish, serve.EffectFinishRequest{OpID: opID, Attempt: attempt, State: o.State, Receipt: &o.Receipt}))
}

func (l clientLedger) EffectGet(ctx context.Context, opID string) (premise.Effect, error) {
	return effectOf(Do(ctx, l.client, serve.EffectGet, serve.EffectGetRequest{OpID: opID}))
}

func (l clientLedger) EffectResolve(ctx context.Context, opID string, r premise.Resolution) (premise.Effect, error) {
	return effectOf(Do(ctx, l.client, serve.EffectResolve, serve.EffectResolveRequest{OpID: opID, Resolution: r}))
}

func effectOf(reply serve.EffectReply, err error) (premise.Effect, error) { return reply.Effect, err }
