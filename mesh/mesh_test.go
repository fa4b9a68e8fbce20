package mesh_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/mesh"
)

func TestAForgetOnOneEngineInvalidatesOnAnother(t *testing.T) {
	url, ctx := startBroker(t).ClientURL(), t.Context()
	a, b := joined(t, url), joined(t, url)
	must(a.Put(ctx, premise.Draft{ID: "fact", Content: "true for now"}))
	awaitState(t, b, "fact", premise.Valid)
	must(b.Put(ctx, premise.Draft{ID: "lesson", Content: "derived", Cites: []string{"fact"}}))
	awaitState(t, a, "lesson", premise.Valid)

	must(a.Forget(ctx, "fact", premise.ForgetOptions{Reason: "over", PeerWait: premise.PeerWait{WaitFor: []string{premise.AllPeers}, WaitMS: 60_000}}))
	if _, err := b.Get("lesson"); !errors.Is(err, premise.ErrStale) {
		t.Fatalf("after the wait, the peer answers %v", err)
	}
}

func TestANewEngineCatchesUpWithoutWhatWasErased(t *testing.T) {
	url, ctx := startBroker(t).ClientURL(), t.Context()
	a, b := joined(t, url), joined(t, url)
	var file strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&file, `{"id":"r%d","content":"record %[1]d"}`+"\n", i)
	}
	must(a.Import(ctx, strings.NewReader(file.String()), premise.ImportOptions{}))
	must(a.Put(ctx, premise.Draft{ID: "large", Content: strings.Repeat("x", premise.MaxContent), Cites: []string{"r7"}}))
	awaitState(t, b, "large", premise.Valid)
	must(b.Erase(ctx, "r7", premise.EraseOptions{Reason: "asked to", Cascade: new(false)}))
	awaitState(t, a, "r7", premise.Erased)

	late := joined(t, url)
	awaitState(t, late, "r7", premise.Erased)
	awaitState(t, late, "large", premise.Stale)
	awaitState(t, late, "r8", premise.Valid)
	if got := must(late.Get("r8")).Content; got != "record 8" {
		t.Errorf("the erased record's neighbour is %q", got)
	}
}

func TestAnotherKeyIsRefused(t *testing.T) {
	url := startBroker(t).ClientURL()
	joined(t, url)
	store := must(premise.Open(t.TempDir(), nil))
	defer store.Close()
	_, err := mesh.Join(t.Context(), store, mesh.Config{URL: url, Key: mesh.Key{9}})
	if !errors.Is(err, premise.ErrInvalid) || must(store.MeshStatus(t.Context())).Joined {
		t.Fatalf("join with another key: %v", err)
	}
}

func begin(t *testing.T, store *premise.Store, lane string) (premise.Begun, error) {
	session := must(store.SessionOpen(t.Context(), premise.SessionOptions{})).Session
	return store.EffectBegin(t.Context(), premise.Intent{Session: session, Lane: lane, Key: "refund", Target: "order", Environment: "test"})
}

func TestAMemberWithoutItsBrokerRefusesKeys(t *testing.T) {
	t.Parallel()
	broker, dir, ctx := startBroker(t), t.TempDir(), t.Context()
	url, store := broker.ClientURL(), open(t, dir)
	must(store.PolicySet(ctx, []byte("[lanes.notes]\nhome = true\n"), premise.PolicyOptions{}))
	membership := join(t, store, url)
	refuses := func(when string) {
		t.Helper()
		if begun, err := begin(t, store, "effects"); !errors.Is(err, premise.ErrUnavailable) {
			t.Errorf("%s: %+v, %v", when, begun, err)
		}
		must(store.Put(ctx, premise.Draft{Content: "records are still taken"}))
	}
	check(membership.Close())
	refuses("after leaving")
	check(store.Close())
	store = open(t, dir)
	refuses("reopened")
	if begun := must(begin(t, store, "notes")); begun.Status != premise.StatusRun {
		t.Errorf("in a home lane: %+v", begun)
	}
	broken := newCable(t, strings.TrimPrefix(url, "nats://"))
	broken.cut()
	join(t, store, broken.url())
	refuses("with the broker away")
	broken.mend()
	eventually(t, "the key runs", func() error {
		begun, err := begin(t, store, "effects")
		return unless(begun.Status == premise.StatusRun, "%+v, %v", begun, err)
	})
}

func TestWaitingCoversAForgetThatAnotherEngineMade(t *testing.T) {
	t.Parallel()
	url, ctx := startBroker(t).ClientURL(), t.Context()
	a, b, slow := joined(t, url), joined(t, url), open(t, t.TempDir())
	membership := join(t, slow, url)
	must(a.Put(ctx, premise.Draft{ID: "fact", Content: "true for now"}))
	awaitState(t, b, "fact", premise.Valid)
	awaitState(t, slow, "fact", premise.Valid)
	check(membership.Close())
	must(a.Forget(ctx, "fact", premise.ForgetOptions{Reason: "over"}))
	awaitState(t, b, "fact", premise.Deleted)

	wait := premise.PeerWait{WaitFor: []string{nameOf(slow)}, WaitMS: 50}
	eventually(t, "the wait fails", func() error {
		_, err := b.Forget(ctx, "fact", premise.ForgetOptions{Reason: "over", PeerWait: wait})
		if err == nil {
			t.Fatal("the wait ended while the peer still serves the record")
		}
		return unless(errors.Is(err, premise.ErrUnavailable), "%v", err)
	})
	join(t, slow, url)
	must(b.Forget(ctx, "fact", premise.ForgetOptions{Reason: "over", PeerWait: waitingFor(nameOf(slow))}))
	if _, err := slow.Get("fact"); !errors.Is(err, premise.ErrDeleted) {
		t.Fatalf("after the wait, the peer answers %v", err)
	}
}

// The origin has gone, so only the broker can deliver what was held back.
func TestARestartRereadsWhatWaitedBeyondAGap(t *testing.T) {
	t.Parallel()
	url, ctx := startBroker(t).ClientURL(), t.Context()
	origin, bystander, reader, js := open(t, t.TempDir()), joined(t, url), open(t, t.TempDir()), connect(t, url)
	membership, subject := join(t, origin, url), "premise.log."+nameOf(origin)
	log := must(js.Stream(ctx, "PREMISE_LOG"))
	must(origin.Put(ctx, premise.Draft{ID: "first", Content: "lost for a while"}))
	awaitState(t, bystander, "first", premise.Valid)
	lost := must(log.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(subject)))
	must(origin.Put(ctx, premise.Draft{ID: "second", Content: "beyond the gap"}))
	awaitState(t, bystander, "second", premise.Valid)
	check(membership.Close())
	check(log.DeleteMsg(ctx, lost.Sequence))

	membership = join(t, reader, url)
	must(bystander.Put(ctx, premise.Draft{ID: "later", Content: "flows past it"}))
	awaitState(t, reader, "later", premise.Valid)
	check(membership.Close())
	must(js.Publish(ctx, subject, lost.Data))
	join(t, reader, url)
	awaitState(t, reader, "second", premise.Valid)
}

func TestAChangeOfManyLargeRecordsTravels(t *testing.T) {
	url, ctx := startBroker(t).ClientURL(), t.Context()
	a, b := joined(t, url), joined(t, url)
	must(a.Batch(ctx, premise.BatchOptions{}, func(tx *premise.Store) (err error) {
		for i := 0; i < commit.MaxOps && err == nil; i++ {
			_, err = tx.Put(ctx, premise.Draft{ID: fmt.Sprint(i), Content: strings.Repeat("x", premise.MaxContent)})
		}
		return err
	}))
	awaitState(t, b, fmt.Sprint(commit.MaxOps-1), premise.Valid)
}
