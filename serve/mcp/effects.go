package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// releaseTimeout is about as long as clients wait before they kill their server.
const releaseTimeout = 2 * time.Second

// A session is the client's in the ledger. It is opened by the first effect,
// so a client that only remembers writes nothing there.
type session struct {
	mu sync.Mutex
	id string
}

// sessionID returns the client's session, or a new one in place of closed.
func (a *adapter) sessionID(ctx context.Context, closed string) (string, error) {
	a.session.mu.Lock()
	defer a.session.mu.Unlock()
	if a.session.id == "" || a.session.id == closed {
		opened, err := client.Do(ctx, a.store, serve.SessionOpen, serve.SessionOpenRequest{Name: a.principal})
		if err != nil {
			return "", err
		}
		a.session.id = opened.Session
	}
	return a.session.id, nil
}

// beginInSession is effect_begin in the client's session, unless the call names another.
func beginInSession(ctx context.Context, a *adapter, args arguments) ([]byte, error) {
	if args.has("session") {
		return a.send(ctx, serve.EffectBegin.Operation, args)
	}
	for closed := ""; ; {
		id, err := a.sessionID(ctx, closed)
		if err != nil {
			return nil, err
		}
		args.setString("session", id)
		reply, err := a.send(ctx, serve.EffectBegin.Operation, args)
		if refusal, ok := errors.AsType[*premise.Error](err); !ok || refusal.Field != "session" || closed != "" {
			return reply, err
		}
		closed = id // an operator has released it
	}
}

// release closes the client's session. One with loose ends stays open, for its successor to learn of.
func (a *adapter) release(ctx context.Context) error {
	if a.session.id == "" { // no call is in progress any more
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_, err := client.Do(ctx, a.store, serve.SessionRelease, serve.SessionRequest{Session: a.session.id})
	if errors.Is(err, premise.ErrUnresolved) {
		return nil
	}
	return err
}

// notice tells of the effects that are unresolved or in flight, if there are any.
// It may end up in a system prompt, so it has no text that a caller chose.
func (a *adapter) notice(ctx context.Context) string {
	var notice strings.Builder
	for _, kind := range []struct {
		query  serve.EffectListRequest
		format string
	}{
		{
			serve.EffectListRequest{Unresolved: true, Limit: noticeItems},
			"Earlier actions are unresolved, and may or may not have happened: %s. Before you act outside, call effect_list with unresolved true, look at each target, and call effect_resolve.\n",
		},
		{
			serve.EffectListRequest{State: premise.InFlight, Limit: noticeItems},
			"Other sessions have actions in flight: %s. Do not repeat them; effect_list with state IN_FLIGHT shows them.\n",
		},
	} {
		page, err := client.Do(ctx, a.store, serve.EffectList, kind.query)
		if err != nil {
			return "The ledger could not be read. Before you act outside, call effect_list with unresolved true.\n"
		}
		var ids []string
		for _, effect := range page.Effects {
			ids = append(ids, effect.OpID)
		}
		if page.Next != "" {
			ids = append(ids, "and more")
		}
		if len(ids) > 0 {
			fmt.Fprintf(&notice, kind.format, strings.Join(ids, ", "))
		}
	}
	return notice.String()
}

// announce puts the notice before the instructions, in whichever handshake the client uses.
func (a *adapter) announce(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *sdk.InitializeResult:
			result.Instructions = a.notice(ctx) + result.Instructions
		case *sdk.DiscoverResult:
			result.Instructions = a.notice(ctx) + result.Instructions
		}
		return result, nil
	}
}
