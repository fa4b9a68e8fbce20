package fuzz

import (
	"fmt"
	"slices"
	"time"

	"github.com/premise/premise"
)

// fleetTurn is one engine's turn to make a call, on its store or in a batch.
type fleetTurn struct {
	*fleet
	member *fleetMember
	store  *premise.Store
}

type fleetMove struct {
	name      string
	weight    int
	batchable bool
	// play returns what it asked for, for the trace.
	play func(fleetTurn) (string, error)
}

var (
	fleetLanes    = []string{"facts", "facts", "facts", "procedures", homeLane}
	fleetScopes   = []string{"", "", "", "ann", "bo"}
	fleetSubjects = []string{"tea", "weather"}
	fleetSources  = []string{"", "crm", "mail", "web", "wiki"}
)

// drawFleetMoves leaves out some kinds of move. Those that erase are rare,
// since they end a record's story.
func drawFleetMoves(d dice) (moves []fleetMove) {
	effects := 2 * d.IntN(2)
	for _, move := range []fleetMove{
		{"put", 16, true, fleetTurn.put},
		{"update", 10, true, fleetTurn.update},
		{"forget", 4, true, fleetTurn.forget},
		{"undelete", 6, true, fleetTurn.undelete},
		{"readmit", 10, true, fleetTurn.readmit},
		{"readmit-op", 3, true, fleetTurn.readmitOp},
		{"correct", 3, true, fleetTurn.correct},
		{"retract", 3, true, fleetTurn.retract},
		{"property", 10, true, fleetTurn.property},
		{"revoke", 1, true, fleetTurn.revoke},
		{"erase", d.IntN(2), false, fleetTurn.erase},
		{"erase-scope", d.IntN(2), false, fleetTurn.eraseScope},
		{"batch", 3, false, fleetTurn.batch},
		{"session", 2 * effects, false, fleetTurn.session},
		{"begin", 7 * effects, false, fleetTurn.begin},
		{"report", 8 * effects, false, fleetTurn.report},
	} {
		if move.name == "put" || d.IntN(5) > 0 {
			moves = append(moves, slices.Repeat([]fleetMove{move}, move.weight)...)
		}
	}
	return moves
}

// fleetPlace starts every text, so that one in the wrong place shows.
func fleetPlace(lane, scope string) string { return lane + "|" + scope + "|" }

// record picks an id, if it can one that is in a wanted state here, and gives its place.
func (t fleetTurn) record(wanted ...premise.State) (id, place string) {
	states, err := t.member.Check(t.ids...)
	t.require(err)
	for _, i := range t.Perm(len(t.ids)) {
		if id = t.ids[i]; slices.Contains(wanted, states[i]) {
			break
		}
	}
	if head := t.member.engine.State.Graph.Find(id); head != nil {
		place = fleetPlace(head.Lane(), head.Traits.Scope)
	}
	return id, place
}

func (t fleetTurn) valid() string {
	id, _ := t.record(premise.Valid)
	return id
}

// text repeats often, since equal content has rules of its own.
func (t fleetTurn) text(place string) string { return fmt.Sprint(place, t.IntN(3)) }

func (t fleetTurn) source() string { return pick(t.dice, fleetSources) }

// cites is nil, which keeps a record's premises, about half the time.
func (t fleetTurn) cites() []string {
	switch t.IntN(8) {
	case 0:
		return []string{}
	case 1:
		return []string{t.valid(), t.valid()}
	case 2, 3:
		return []string{t.valid()}
	}
	return nil
}

func (t fleetTurn) expiry() time.Time {
	if t.IntN(6) > 0 {
		return time.Time{}
	}
	return time.Unix(0, t.member.engine.Now()).Add(pick(t.dice, []time.Duration{3, 20, 1000}) * time.Second)
}

func (t fleetTurn) content(place string) *string {
	if t.IntN(2) == 0 {
		return nil
	}
	return new(t.text(place))
}

// did describes a change, and keeps its op_id for a later readmit.
func (t fleetTurn) did(id string, request any, change premise.Change, err error) (string, error) {
	if change.Invalidated > 0 {
		t.calls = append(t.calls, change.OpID)
	}
	if id += " " + shown(request); change.Record != nil {
		id += " " + change.Record.Ref
	}
	return id, err
}

func (t fleetTurn) put() (string, error) {
	id, _ := t.record(premise.NotFound)
	d := premise.Draft{
		ID: id, Lane: pick(t.dice, fleetLanes), Scope: pick(t.dice, fleetScopes),
		Cites: t.cites(), ExpiresAt: t.expiry(), Source: t.source(), Latest: true,
	}
	place := fleetPlace(d.Lane, d.Scope)
	if d.Content = t.text(place); t.IntN(3) == 0 {
		d.Subject = place + pick(t.dice, fleetSubjects)
	}
	if t.IntN(8) == 0 {
		d.Adjusts = []string{t.valid()}
	}
	if t.IntN(4) == 0 {
		d.Properties = []string{t.text(place) + ":yes"}
	}
	change, err := t.store.Put(t.Context(), d)
	return t.did(id, d, change, err)
}

func (t fleetTurn) update() (string, error) {
	id, place := t.record(premise.Valid)
	r := premise.Revision{Content: t.content(place), Cites: t.cites(), ExpiresAt: t.expiry(), Source: t.source(), Latest: true}
	r.NoExpiry = r.ExpiresAt.IsZero() && t.IntN(4) == 0
	change, err := t.store.Update(t.Context(), id, r)
	return t.did(id, r, change, err)
}

func (t fleetTurn) forget() (string, error) {
	id, _ := t.record(premise.Valid, premise.Stale, premise.Corrected)
	change, err := t.store.Forget(t.Context(), id, premise.ForgetOptions{Reason: "wrong"})
	return t.did(id, nil, change, err)
}

func (t fleetTurn) undelete() (string, error) {
	id, _ := t.record(premise.Deleted)
	opts := premise.UndeleteOptions{Cites: t.cites(), ExpiresAt: t.expiry(), Source: t.source(), Latest: true}
	change, err := t.store.Undelete(t.Context(), id, opts)
	return t.did(id, opts, change, err)
}

func (t fleetTurn) readmit() (string, error) {
	id, place := t.record(premise.Stale, premise.Expired, premise.Corrected, premise.Revoked)
	opts := premise.ReadmitOptions{Content: t.content(place), Cites: t.cites(), ExpiresAt: t.expiry(), Source: t.source(), Latest: true}
	change, err := t.store.Readmit(t.Context(), id, opts)
	return t.did(id, opts, change, err)
}

func (t fleetTurn) readmitOp() (string, error) {
	call := pick(t.dice, t.calls)
	result, err := t.store.ReadmitOp(t.Context(), call, premise.ReadmitOpOptions{})
	return call + " " + shown(result), err
}

func (t fleetTurn) correct() (string, error) {
	id, place := t.record(premise.Valid, premise.Corrected)
	change, err := t.store.Correct(t.Context(), id, premise.CorrectOptions{Text: t.text(place), Source: t.source()})
	if change.Correction != nil {
		t.corrections = append(t.corrections, [2]string{id, change.Correction.ID})
	}
	return t.did(id, change.Correction, change.Change, err)
}

func (t fleetTurn) retract() (string, error) {
	pinned := pick(t.dice, t.corrections)
	change, err := t.store.Correct(t.Context(), pinned[0], premise.CorrectOptions{Retract: pinned[1]})
	return t.did(pinned[0], pinned[1], change.Change, err)
}

func (t fleetTurn) property() (string, error) {
	id, place := t.record(premise.Valid, premise.Superseded)
	edit := premise.PropertyEdit{IDs: []string{id}}
	switch t.IntN(5) {
	case 0, 1:
		edit.Action, edit.Properties = pick(t.dice, []premise.PropertyAction{premise.AddProperty, premise.RemoveProperty}), []string{t.text(place) + ":yes"}
	case 2:
		edit.Action, edit.Group = pick(t.dice, []premise.PropertyAction{premise.Group, premise.Ungroup}), t.text(place)
	case 3:
		edit.Action, edit.Other = pick(t.dice, []premise.PropertyAction{premise.Connect, premise.Disconnect}), t.valid()
	default:
		edit.Action = premise.Unadjust
		edit.Other, _ = t.record(premise.Superseded)
	}
	change, err := t.store.Property(t.Context(), edit)
	return t.did(id, edit, change, err)
}

// scoped returns the store, often bound to a scope.
func (t fleetTurn) scoped() (*premise.Store, string) {
	if scope := pick(t.dice, fleetScopes); scope != "" {
		return t.store.Scope(scope), scope
	}
	return t.store, ""
}

func (t fleetTurn) revoke() (string, error) {
	r := premise.Revocation{Source: t.source(), Reason: "leaked"}
	if r.Source == "" {
		r.Principal = pick(t.dice, t.members).name
	}
	if r.Source == "" || t.IntN(2) == 0 {
		r.Since, r.Until = t.now.Add(-15*time.Second), t.now
	}
	store, scope := t.scoped()
	change, err := store.Revoke(t.Context(), r)
	return t.did(scope, r, change.Change, err)
}

func (t fleetTurn) erase() (string, error) {
	id, opts := t.valid(), premise.EraseOptions{Reason: "asked", Cascade: new(t.IntN(2) == 0)}
	erasure, err := t.store.Erase(t.Context(), id, opts)
	return t.did(id, opts, erasure.Change, err)
}

func (t fleetTurn) eraseScope() (string, error) {
	scope, opts := pick(t.dice, fleetScopes[3:]), premise.EraseOptions{Reason: "asked", Cascade: new(t.IntN(2) == 0)}
	erasure, err := t.store.EraseScope(t.Context(), scope, opts)
	return t.did(scope, opts, erasure.Change, err)
}

func (t fleetTurn) batch() (string, error) {
	opts := premise.BatchOptions{DryRun: t.IntN(8) == 0}
	change, err := t.store.Batch(t.Context(), opts, func(tx *premise.Store) error {
		for range 2 + t.IntN(3) {
			if move := pick(t.dice, t.moves); move.batchable {
				t.play(t.member, tx, move)
			}
		}
		return nil
	})
	return t.did("of the above", opts, change, err)
}
