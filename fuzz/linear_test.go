package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// A round works on a few records that form a binary tree: record n cites
// record (n-1)/2.
const treeSize = 5

// tree is the state of a round's records. Its zero value has none.
type tree [treeSize]struct {
	refusal premise.Code
	content string
}

type treeCall struct {
	op      string
	n       int
	content string
}

// treeReply is an error's code, or else what the call reported.
type treeReply struct {
	code premise.Code
	text string
}

func (t *tree) refusal(n int) premise.Code {
	if t[n].content == "" {
		return premise.ErrNotFound
	}
	return t[n].refusal
}

// cascade makes stale what rests on record n, and says how many that was.
func (t *tree) cascade(root int) treeReply {
	count := 0
	for n := root + 1; n < treeSize; n++ {
		if parent := (n - 1) / 2; t.refusal(n) == "" && (parent == root || t.refusal(parent) != "") {
			t[n].refusal = premise.ErrStale
			count++
		}
	}
	return treeReply{text: fmt.Sprint(count)}
}

func (t *tree) apply(call treeCall) treeReply {
	n, refusal := call.n, t.refusal(call.n)
	switch call.op {
	case "put":
		switch parent := t.refusal((n - 1) / 2); {
		case refusal != premise.ErrNotFound:
			return treeReply{code: premise.ErrConflict}
		case n > 0 && parent == premise.ErrNotFound:
			return treeReply{code: premise.ErrMissingPremise}
		case n > 0 && parent != "":
			return treeReply{code: premise.ErrStalePremise}
		}
		t[n].content = call.content
		return t.cascade(n)
	case "update":
		if refusal == "" {
			t[n].content = call.content
			return t.cascade(n)
		}
	case "forget":
		if refusal != premise.ErrNotFound {
			t[n].refusal = premise.ErrDeleted
			return t.cascade(n)
		}
	case "get":
		if refusal == "" {
			return treeReply{text: t[n].content}
		}
	case "check":
		var states []premise.State
		for n := range t {
			states = append(states, cmp.Or(premise.State(t.refusal(n)), premise.Valid))
		}
		return treeReply{text: fmt.Sprint(states)}
	}
	return treeReply{code: refusal}
}

var treeModel = porcupine.Model{
	Init: func() any { return tree{} },
	Step: func(state, call, reply any) (bool, any) {
		next := state.(tree)
		return next.apply(call.(treeCall)) == reply, next
	},
}

// perform makes a call on the records that have some ids.
func (call treeCall) perform(ctx context.Context, c client.Client, ids []string) treeReply {
	request := map[string]any{"id": ids[call.n]}
	switch call.op {
	case "put":
		if request["content"] = call.content; call.n > 0 {
			request["cites"], request["latest"] = ids[(call.n-1)/2:][:1], true
		}
	case "update":
		request["content"] = call.content
	case "forget":
		request["reason"] = "wrong"
	case "check":
		request = map[string]any{"ids": ids}
	}
	var reply struct {
		Invalidated int                      `json:"invalidated"`
		Record      premise.Record           `json:"record"`
		States      map[string]premise.State `json:"states"`
	}
	data, err := c.Call(ctx, call.op, []byte(shown(request)))
	if err == nil {
		err = json.Unmarshal(data, &reply)
	}
	switch {
	case err != nil:
		return treeReply{code: premise.AsError(err).Code}
	case call.op == "get":
		return treeReply{text: reply.Record.Content}
	case call.op == "check":
		var states []premise.State
		for _, id := range ids {
			states = append(states, reply.States[id])
		}
		return treeReply{text: fmt.Sprint(states)}
	default:
		return treeReply{text: fmt.Sprint(reply.Invalidated)}
	}
}

func TestCallsAreLinearizable(t *testing.T) {
	const rounds = 40
	for name, connect := range map[string]func(*testing.T, *premise.Store) client.Client{
		"embedded": func(_ *testing.T, store *premise.Store) client.Client { return client.Local(store) },
		"socket":   connectBySocket,
	} {
		t.Run(name, func(t *testing.T) {
			eachHistory(t, 2, func(t *testing.T, d dice, placement premise.Placement) {
				c := connect(t, openVerified(t, t.TempDir(), &premise.Options{Placement: placement}))
				for round := range rounds {
					calls := raceOnTree(t.Context(), c, d, round)
					if result := porcupine.CheckOperationsTimeout(treeModel, calls, time.Minute); result != porcupine.Ok {
						t.Fatalf("round %d is %s:\n%+v", round, result, calls)
					}
				}
			})
		})
	}
}

func connectBySocket(t *testing.T, store *premise.Store) client.Client {
	server, err := serve.Attach(store)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, server.Close()) })
	c, err := client.Connect(t.Context(), store.Dir(), client.Options{})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, c.Close()) })
	return c
}

// raceOnTree has some writers build a tree and then change it, while readers
// watch, and returns all their calls.
func raceOnTree(ctx context.Context, c client.Client, d dice, round int) []porcupine.Operation {
	const writers, readers, changes = 3, 2, 3
	var ids []string
	for n := range treeSize {
		ids = append(ids, fmt.Sprint(round, "/", n))
	}
	var clock atomic.Int64
	logs := make([][]porcupine.Operation, writers+readers)
	do := func(who int, call treeCall) {
		began := clock.Add(1)
		reply := call.perform(ctx, c, ids)
		logs[who] = append(logs[who], porcupine.Operation{ClientId: who, Input: call, Call: began, Output: reply, Return: clock.Add(1)})
	}
	var writing, reading sync.WaitGroup
	for who := range writers {
		var calls []treeCall
		for n := range treeSize {
			calls = append(calls, treeCall{op: "put", n: n})
		}
		for range changes {
			calls = slices.Insert(calls, len(calls)-d.IntN(3), treeCall{op: pick(d, []string{"update", "update", "forget"}), n: d.IntN(treeSize)})
		}
		writing.Go(func() {
			for i, call := range calls {
				call.content = fmt.Sprint(who, ".", i)
				do(who, call)
				do(who, treeCall{op: "get", n: call.n})
			}
		})
	}
	var written atomic.Bool
	for who := writers; who < len(logs); who++ {
		reading.Go(func() {
			const mostReads = 300 // keeps the check quick on a slow disk
			for i := 0; i < mostReads && !written.Load(); i++ {
				do(who, treeCall{op: []string{"get", "check"}[i%2], n: i % treeSize})
				runtime.Gosched()
			}
		})
	}
	writing.Wait()
	written.Store(true)
	reading.Wait()
	return slices.Concat(logs...)
}
