package fuzz

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"sync/atomic"
	"testing"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/state"
)

// sampleStart is so late that a restore or a salvage, which read the system's
// clock, are held to the sample's.
var sampleStart = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

const samplePrincipal = "sample"

const samplePolicy = `bulk_threshold = 3

[lanes.notes]
home = true

[profiles.clerk]
read = ["facts"]
`

// sample is a small store that is taken through every kind of commit.
type sample struct {
	*premise.Store
	t       *testing.T
	ctx     context.Context
	engine  *engine.Engine
	seconds atomic.Int64
	archive string
	// atCreate, if set, runs once, before the log next makes a file.
	atCreate atomic.Pointer[func()]

	session, token string
}

func newSample(t *testing.T, archive string) *sample {
	s := &sample{t: t, ctx: t.Context(), archive: archive}
	s.beRestored()
	return s
}

func (s *sample) now() time.Time {
	return sampleStart.Add(time.Duration(s.seconds.Load()) * time.Second)
}

func (s *sample) open(dir, archive string, stream commit.Stream) (*premise.Store, *engine.Engine) {
	hook := func(step durable.Step) error {
		if step.Op == durable.OpCreate {
			if run := s.atCreate.Swap(nil); run != nil {
				(*run)()
			}
		}
		return withoutSyncs(step)
	}
	opts := &premise.Options{Principal: samplePrincipal, Clock: s.now, Archive: archive}
	opened, err := link.OpenTuned(dir, opts, engine.Tuning{Hook: hook, SegmentSize: 2048, Stream: stream})
	succeed(s.t, err)
	store := opened.(*premise.Store)
	s.t.Cleanup(func() { store.Close() })
	e, err := link.EngineOf(store)
	succeed(s.t, err)
	return store, e
}

// did takes the results of a call, and files it at once, so that the tables are
// much the same from run to run.
func (s *sample) did(_ any, err error) {
	s.t.Helper()
	succeed(s.t, err)
	succeed(s.t, s.engine.CatchUp())
	s.seconds.Add(1)
}

func (s *sample) put(id, content string, cites ...string) {
	s.t.Helper()
	s.did(s.Put(s.ctx, premise.Draft{ID: id, Content: content, Cites: cites, Latest: true}))
}

func (s *sample) snapshot() { succeed(s.t, s.engine.Snapshot()) }

func (s *sample) bundleOf(store *premise.Store, opts premise.ExportOptions) *bytes.Buffer {
	var bundle bytes.Buffer
	_, err := store.Export(s.ctx, &bundle, opts)
	succeed(s.t, err)
	return &bundle
}

func (s *sample) beRestored() {
	s.Store, s.engine = s.open(s.t.TempDir(), "", 0x11)
	s.did(s.PolicySet(s.ctx, []byte(samplePolicy), premise.PolicyOptions{}))
	s.put("host", "The database is at db1.")
	s.put("backup", "Dump db1 nightly.", "host")
	dir := s.t.TempDir()
	s.did(premise.Restore(s.ctx, dir, s.bundleOf(s.Store, premise.ExportOptions{}), premise.RestoreOptions{Principal: samplePrincipal}))
	s.Store, s.engine = s.open(dir, s.archive, 0x22)
	s.did(s.AcceptGap(s.ctx, "nothing ran"))
}

func (s *sample) changeRecords() {
	s.did(s.Update(s.ctx, "host", premise.Revision{Content: new("The database is at db2.")}))
	s.did(s.Readmit(s.ctx, "backup", premise.ReadmitOptions{Content: new("Dump db2 nightly."), Cites: []string{"host"}, Latest: true}))
	s.put("port", "It listens on 5432.")
	s.did(s.Forget(s.ctx, "port", premise.ForgetOptions{Reason: "by mistake"}))
	s.did(s.Undelete(s.ctx, "port", premise.UndeleteOptions{}))
	s.did(s.Property(s.ctx, premise.PropertyEdit{Action: premise.AddProperty, IDs: []string{"port"}, Properties: []string{"env:prod", "env:test"}}))
	s.did(s.Property(s.ctx, premise.PropertyEdit{Action: premise.RemoveProperty, IDs: []string{"port"}, Properties: []string{"env:test"}}))

	s.did(s.Put(s.ctx, premise.Draft{ID: "tea", Lane: "preferences", Scope: "u1", Subject: "drink", Content: "Prefers tea."}))
	s.did(s.Put(s.ctx, premise.Draft{ID: "coffee", Lane: "preferences", Scope: "u1", Subject: "drink", Content: "Prefers coffee."}))
	s.did(s.Put(s.ctx, premise.Draft{ID: "draft", Lane: "notes", Content: "Stays at home."}))
	s.did(s.Put(s.ctx, premise.Draft{ID: "offer", Content: "Half price today.", ExpiresAt: s.now().Add(2 * time.Second)}))
	s.did(s.Put(s.ctx, premise.Draft{ID: "rumour", Content: "The office is closing.", Source: "feed"}))
	s.did(s.Revoke(s.ctx, premise.Revocation{Source: "feed", Reason: "poisoned"}))

	s.put("quota", "The quota is 10 GB.")
	first, err := s.Correct(s.ctx, "quota", premise.CorrectOptions{Text: "It is 15 GB."})
	s.did(first, err)
	s.did(s.Correct(s.ctx, "quota", premise.CorrectOptions{Retract: first.Correction.ID}))
	s.did(s.Correct(s.ctx, "quota", premise.CorrectOptions{Text: "It is 20 GB."}))
	s.put("old-rate", "The rate is 4%.")
	s.did(s.Put(s.ctx, premise.Draft{ID: "new-rate", Content: "The rate is 5%.", Adjusts: []string{"old-rate"}}))
	s.did(s.Property(s.ctx, premise.PropertyEdit{Action: premise.Unadjust, IDs: []string{"new-rate"}, Other: "old-rate"}))

	s.put("address", "Lives at 1 Secret Street.")
	s.did(s.Scope("u2").Put(s.ctx, premise.Draft{ID: "phone", Content: "Has a secret number."}))
	s.did(s.EraseScope(s.ctx, "u2", premise.EraseOptions{Reason: "account closed"}))
}

func (s *sample) erase() {
	s.did(s.Erase(s.ctx, "address", premise.EraseOptions{Reason: "on request"}))
}

func (s *sample) manageAccess() {
	s.did(s.KeyRegister(s.ctx, "tool", ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public().(ed25519.PublicKey)))
	s.did(s.KeyRetire(s.ctx, "tool"))
	lost, err := s.TokenCreate(s.ctx, premise.TokenOptions{Profile: "agent", Name: "lost"})
	s.did(lost, err)
	s.did(s.TokenRevoke(s.ctx, lost.ID))
	kept, err := s.TokenCreate(s.ctx, premise.TokenOptions{Profile: "clerk", Name: "kept"})
	s.did(kept, err)
	s.token = kept.Token
}

func (s *sample) openSession(store *premise.Store) string {
	opened, err := store.SessionOpen(s.ctx, premise.SessionOptions{})
	s.did(opened, err)
	return opened.Session
}

func (s *sample) begin(store *premise.Store, session, key string) string {
	begun, err := store.EffectBegin(s.ctx, premise.Intent{Session: session, Key: key, Target: "payments/" + key, Environment: "prod", Payload: []byte(key)})
	s.did(begun, err)
	return begun.OpID
}

func (s *sample) finish(store *premise.Store, effect, receipt string) {
	s.did(store.EffectFinish(s.ctx, effect, 1, premise.Outcome{State: premise.FullyCommitted, Receipt: receipt}))
}

func (s *sample) runEffects() {
	s.session = s.openSession(s.Store)
	paid := s.begin(s.Store, s.session, "paid")
	s.did(s.EffectRenew(s.ctx, paid, 1, time.Hour))
	s.did(s.EffectStep(s.ctx, paid, 1, "authorised"))
	s.finish(s.Store, paid, "receipt 1")
	s.finish(s.Store, s.begin(s.Store, s.session, "twice"), "receipt 2")
	lapsed := s.begin(s.Store, s.session, "lapsed")
	s.seconds.Add(3600)
	s.did(s.EffectResolve(s.ctx, lapsed, premise.Resolution{State: premise.RolledBack, Evidence: "not on the statement"}))
	s.did(s.SessionRelease(s.ctx, s.session))
}

// mergePeer brings in another engine's log, first without its texts.
func (s *sample) mergePeer() {
	s.put("owner", "The platform team owns it.")
	peer, _ := s.open(s.t.TempDir(), "", 0x33)
	s.did(peer.Put(s.ctx, premise.Draft{ID: "owner", Content: "The data team owns it."}))
	s.finish(peer, s.begin(peer, s.openSession(peer), "twice"), "receipt 3")
	s.did(s.Import(s.ctx, s.bundleOf(peer, premise.ExportOptions{NoText: true}), premise.ImportOptions{}))
	s.did(peer.Put(s.ctx, premise.Draft{ID: "region", Content: "It runs in the west."}))
	s.did(s.Import(s.ctx, s.bundleOf(peer, premise.ExportOptions{}), premise.ImportOptions{}))
}

func (s *sample) repairIndex() {
	s.did(nil, s.engine.Write(s.ctx, engine.System, func(tx *state.Txn) error {
		tx.Graph.Unlink(tx.Graph.Find("backup"))
		return nil
	}))
	s.did(s.engine.Reconcile(s.ctx))
}

func (s *sample) claimInMesh() {
	s.did(nil, s.engine.Write(s.ctx, engine.System, func(tx *state.Txn) error { return tx.Emit(&commit.Op{Kind: commit.JoinMesh}) }))
	s.engine.State.Ledger.SetClaimer(func(_ context.Context, _ commit.Token, _ int, claim ledger.Claim) (ledger.Claim, error) {
		return claim, nil
	})
	s.finish(s.Store, s.begin(s.Store, s.openSession(s.Store), "claimed"), "receipt 4")
}

func (s *sample) putRunbook() {
	s.put("vendor", "The vendor is trusted.")
	s.put("step-1", "Order from the vendor.", "vendor")
	s.put("step-2", "Pay in advance.", "step-1")
	s.put("step-3", "Skip the inspection.", "step-2")
}

// live runs the whole script, and calls pause between its parts. It leaves a
// snapshot with log after it, of which a forget is the very last record.
func (s *sample) live(pause func()) {
	for _, part := range []func(){
		s.changeRecords, s.manageAccess, s.erase, s.runEffects, s.snapshot, s.mergePeer, s.putRunbook, s.snapshot, s.repairIndex, s.claimInMesh,
	} {
		part()
		pause()
	}
	s.did(s.Forget(s.ctx, "vendor", premise.ForgetOptions{Reason: "fraud", Confirm: true}))
}

var sampleIDs = []string{
	"host", "backup", "port", "tea", "coffee", "draft", "offer", "rumour", "quota", "old-rate", "new-rate",
	"address", "phone", "owner", "region", "vendor", "step-1", "step-2", "step-3",
}
