package fuzz

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/socket"
)

// A killWriter changes records that no other writer touches, one call at a
// time, and so knows exactly what the store must hold.
type killWriter struct {
	dice
	prefix   string
	minted   int
	records  map[string]keptRecord // as acknowledged
	order    []string              // premises first
	premises map[string]string
	inFlight *killCall
}

// keptRecord is all that is compared of a record.
type keptRecord struct {
	state   premise.State
	content string // of a valid one
	events  string // each one's type and op_id
}

// killCall is a change, and what it does to the model if it is not refused.
type killCall struct {
	op      string
	request object
	file    string // of an import
	refusal premise.Code
	apply   func(opID string)
}

// secretOf is text that every version of a record holds, and nothing else does.
func secretOf(id string) string { return "secret<" + id + ">" }

func (w *killWriter) contentOf(id string, size int) string {
	return fmt.Sprint(secretOf(id), w.Uint64(), strings.Repeat("x", size))
}

// anyRecord prefers recent ones, which are more often valid.
func (w *killWriter) anyRecord() string {
	return pick(w.dice, w.order[max(0, len(w.order)-1<<w.IntN(9)):])
}

func (w *killWriter) validRecord() string {
	if id := w.anyRecord(); w.records[id].state == premise.Valid {
		return id
	}
	return ""
}

func (w *killWriter) record(id string, state premise.State, content, eventType, opID string) {
	w.records[id] = keptRecord{state, content, w.records[id].events + eventText(eventType, opID)}
}

func eventText(eventType, opID string) string { return eventType + ":" + opID + " " }

// retire changes a record, and makes stale all that rests on it.
func (w *killWriter) retire(id string, state premise.State, content, eventType, opID string) {
	w.record(id, state, content, eventType, opID)
	dead := map[string]bool{id: true}
	for _, other := range w.order {
		if dead[w.premises[other]] && w.records[other].state == premise.Valid {
			dead[other] = true
			w.record(other, premise.Stale, "", "sr_invalidated", opID)
		}
	}
}

// put cites a record, unless cited is empty.
func (w *killWriter) put(cited string, size int) killCall {
	w.minted++
	id := fmt.Sprint(w.prefix, w.minted)
	content := w.contentOf(id, size)
	call := killCall{op: "put", request: object{"id": id, "content": content}, apply: func(opID string) {
		w.order, w.premises[id] = append(w.order, id), cited
		w.record(id, premise.Valid, content, "sr_ingested", opID)
	}}
	if cited != "" {
		call.request["cites"], call.request["latest"] = cited, true
	}
	if kept, known := w.records[cited]; known && kept.state != premise.Valid {
		call.refusal = premise.ErrStalePremise
	}
	return call
}

// tree puts records of which the first cites an old one, and the rest each other.
func (w *killWriter) tree(count, size int) []killCall {
	puts := []killCall{w.put(w.validRecord(), size)}
	for len(puts) < count {
		puts = append(puts, w.put(pick(w.dice, puts).request["id"].(string), size))
	}
	return puts
}

func (w *killWriter) update(id string) killCall {
	content := w.contentOf(id, w.IntN(200))
	call := killCall{op: "update", request: object{"id": id, "content": content, "confirm": true}, apply: func(opID string) {
		w.retire(id, premise.Valid, content, "sr_updated", opID)
	}}
	if state := w.records[id].state; state != premise.Valid {
		call.refusal = premise.Code(state)
	}
	return call
}

func (w *killWriter) remove(op, id string, state premise.State) killCall {
	return killCall{op: op, request: object{"id": id, "reason": "wrong", "confirm": true}, apply: func(opID string) {
		w.retire(id, state, "", "sr_"+string(state), opID)
	}}
}

func (w *killWriter) erase(id string) killCall {
	call := w.remove("erase", id, premise.Erased)
	call.request["cascade"] = false
	return call
}

// together makes one call of several, which the first refusal undoes.
func together(op string, parts []killCall) killCall {
	call := killCall{op: op, apply: func(opID string) {
		for _, part := range parts {
			part.apply(opID)
		}
	}}
	var ops []object
	var file strings.Builder
	for _, part := range slices.Backward(parts) {
		if part.refusal != "" {
			call.refusal = part.refusal
		}
		if op == "import" {
			fmt.Fprintln(&file, shown(part.request))
		}
		ops = append(ops, object{"op": part.op, "args": part.request})
	}
	slices.Reverse(ops)
	call.request, call.file = object{"ops": ops, "confirm": true}, file.String()
	return call
}

func (w *killWriter) draw(erases bool) killCall {
	id := w.anyRecord()
	state := w.records[id].state
	removable := state == premise.Valid || state == premise.Stale
	switch roll := w.IntN(20); {
	case erases && roll < 6 && id != "" && state != premise.Erased:
		return w.erase(id)
	case roll < 4 && removable:
		return w.remove("forget", id, premise.Deleted)
	case 6 <= roll && roll < 9 && id != "":
		return w.update(id)
	case roll == 9:
		return together("import", w.spoiled(w.tree(1+w.IntN(40), 50)))
	case 10 <= roll && roll < 13:
		parts := w.tree(1+w.IntN(8), 50)
		if removable {
			parts = append(parts, w.remove("forget", id, premise.Deleted))
		}
		return together("batch", w.spoiled(parts))
	default:
		return w.put(id, w.IntN(400))
	}
}

// spoiled sometimes adds a part that is refused.
func (w *killWriter) spoiled(parts []killCall) []killCall {
	if !w.oneIn(4) {
		return parts
	}
	bad := w.put("nothing", 0)
	bad.refusal = premise.ErrMissingPremise
	return append(parts, bad)
}

// perform makes a call. It returns a [socket.LostError] once the server is dead.
func (w *killWriter) perform(ctx context.Context, l storeConn, call killCall) error {
	var reply struct {
		OpID string `json:"op_id"`
	}
	var err error
	if call.op == "import" {
		err = l.importFile(ctx, strings.NewReader(call.file), &reply)
	} else {
		err = l.call(ctx, call.op, call.request, &reply)
	}
	switch lost, isLost := errors.AsType[*socket.LostError](err); {
	case isLost:
		// An import may commit while its client asks for progress.
		if call.refusal == "" && (lost.Sent || call.op == "import") {
			w.inFlight = &call
		}
		return err
	case err == nil && call.refusal == "":
		call.apply(reply.OpID)
	case err == nil || premise.AsError(err).Code != call.refusal:
		return fmt.Errorf("%s %.300s should give %q: %w", call.op, shown(call.request), string(call.refusal), err)
	}
	return nil
}

// reconcile compares the model with what the store has of this writer's. Only
// the call in flight may explain a difference, and only as a whole.
func (w *killWriter) reconcile(found map[string]keptRecord, lastOpID string) (applied bool, err error) {
	if applied = w.inFlight != nil && !maps.Equal(found, w.records); applied {
		w.inFlight.apply(lastOpID)
	}
	for _, id := range slices.Concat(w.order, slices.Collect(maps.Keys(found))) {
		if found[id] != w.records[id] {
			return false, fmt.Errorf("%s is %.300v, but should be %.300v (with the call in flight: %v)", id, found[id], w.records[id], applied)
		}
	}
	w.inFlight = nil
	return applied, nil
}

// erasedSecrets lists the text that must be in no file.
func (w *killWriter) erasedSecrets() (secrets []string) {
	for id, kept := range w.records {
		if kept.state == premise.Erased {
			secrets = append(secrets, secretOf(id))
		}
	}
	return secrets
}
