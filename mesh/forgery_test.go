package mesh_test

import (
	"crypto/ed25519"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/meshwire"
	"github.com/premise/premise/mesh"
)

func connect(t *testing.T, url string) jetstream.JetStream {
	conn := must(nats.Connect(url))
	t.Cleanup(conn.Close)
	return must(jetstream.New(conn))
}

// unpublishedForget forgets a record, and returns the frame that would tell of it.
func unpublishedForget(t *testing.T, store *premise.Store, id string) (*meshwire.Frame, ed25519.PrivateKey) {
	e := must(link.EngineOf(store))
	before := e.State.Graph.Visible()
	must(store.Forget(t.Context(), id, premise.ForgetOptions{Reason: "over"}))
	commits, _, err := e.WrittenAfter(before)
	check(err)
	frame := &meshwire.Frame{Origin: e.Identity.Origin, TokenKey: e.Identity.TokenKey}
	for _, c := range commits {
		frame.Add(c.Entry, c.Header)
	}
	return frame, e.Identity.SigningKey
}

// Each bad message carries a forget that would apply, but for the one flaw.
func TestBadMessagesAreReportedAndNeverApplied(t *testing.T) {
	t.Parallel()
	url, ctx := startBroker(t).ClientURL(), t.Context()
	victim, receiver, bystander, js := open(t, t.TempDir()), joined(t, url), joined(t, url), connect(t, url)
	membership := join(t, victim, url)
	must(victim.Put(ctx, premise.Draft{ID: "fact", Content: "true"}))
	awaitState(t, receiver, "fact", premise.Valid)
	check(membership.Close())

	frame, ownKey := unpublishedForget(t, victim, "fact")
	otherKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	keys, own, other := meshwire.NewKeys(testKey), "premise.log."+frame.Origin, "premise.log.engine-other"
	genuine := frame.Encode(ownKey)
	edited := func(key ed25519.PrivateKey, edit func(*meshwire.Frame)) []byte {
		changed := *frame
		edit(&changed)
		return changed.Encode(key)
	}
	flipped := func(data []byte, at int) []byte {
		data = slices.Clone(data)
		data[at] ^= 1
		return data
	}
	unchained := func(f *meshwire.Frame) {
		encoded := f.Entries[0].Commit
		f.Entries = []commit.Entry{{Commit: flipped(encoded, strings.Index(string(encoded), string(f.Headers[0].Prev[:])))}}
	}
	everything := func(f *meshwire.Frame) {
		op := commit.Op{Kind: commit.Sync, Members: commit.RefSet{{Stream: 7, Ns: roaring.New()}}}
		op.Members[0].Ns.AddRange(0, 1<<31)
		header := f.Headers[0]
		header.Events = op.Events()
		var w codec.Writer
		header.Append(&w)
		header.AppendOp(&w, new(codec.Writer), &op)
		f.Entries = []commit.Entry{{Commit: w}}
	}
	type message struct {
		subject string
		data    []byte
	}
	sealed := func(subject string, body []byte) message { return message{subject, keys.Seal(subject, body)[0]} }
	for _, bad := range []struct {
		name, report string
		message
	}{
		{"empty", "forged, damaged", message{own, nil}},
		{"not sealed", "forged, damaged", message{own, genuine}},
		{"another mesh key", "another mesh key", message{own, meshwire.NewKeys(mesh.Key{9}).Seal(own, genuine)[0]}},
		{"a flipped bit", "forged, damaged", message{own, flipped(sealed(own, genuine).data, 40)}},
		{"moved to another subject", "forged, damaged", message{other, sealed(own, genuine).data}},
		{"cut short", "malformed", sealed(own, genuine[:len(genuine)/2])},
		{"a wrong signature", "signature is wrong", sealed(own, flipped(genuine, len(genuine)-9))},
		{"under another's subject", "claims to be from", sealed(other, genuine)},
		{"signed by another key", "key that is not that engine's", sealed(own, frame.Encode(otherKey))},
		{"in another's stream", "stream belongs to", sealed(other, edited(otherKey, func(f *meshwire.Frame) { f.Origin = "engine-other" }))},
		{"off the chain", "does not follow", sealed(own, edited(ownKey, unchained))},
		{"a bitmap bomb", "more versions than", sealed(own, edited(ownKey, everything))},
		{"a forged heartbeat", "heartbeat", message{"premise.beat.engine-other", []byte("hello")}},
		{"a malformed heartbeat", "ignored: malformed", sealed("premise.beat.engine-other", []byte{0xff})},
	} {
		reports := func() (count int) {
			for _, problem := range must(receiver.MeshStatus(ctx)).Problems {
				if strings.Contains(problem.Message, bad.report) {
					count += problem.Count
				}
			}
			return count
		}
		before := reports()
		check(js.Conn().Publish(bad.subject, bad.data))
		eventually(t, bad.name+" is reported", func() error { return unless(reports() > before, "%+v", must(receiver.MeshStatus(ctx))) })
		must(bystander.Put(ctx, premise.Draft{ID: bad.name, Content: "still flowing"}))
		awaitState(t, receiver, bad.name, premise.Valid)
		if _, err := receiver.Get("fact"); err != nil {
			t.Fatalf("%s was applied: %v", bad.name, err)
		}
	}

	// A newcomer meets the forgeries and the real frame together, with no origin to ask.
	must(js.Publish(ctx, own, sealed(own, genuine).data))
	awaitState(t, receiver, "fact", premise.Deleted)
	awaitState(t, joined(t, url), "fact", premise.Deleted)
}

func TestAnUnreadableClaimKeepsItsKeyFromRunning(t *testing.T) {
	t.Parallel()
	url, ctx := startBroker(t).ClientURL(), t.Context()
	a, js := open(t, t.TempDir()), connect(t, url)
	membership := join(t, a, url)
	must(begin(t, a, "effects"))
	check(membership.Close())
	check(js.DeleteStream(ctx, "PREMISE_LOG"))
	claim := must(must(js.Stream(ctx, "PREMISE_CLAIMS")).GetMsg(ctx, 1))
	must(js.Publish(ctx, claim.Subject, []byte("nonsense")))

	b := joined(t, url)
	if begun, err := begin(t, b, "effects"); !errors.Is(err, premise.ErrUnavailable) {
		t.Fatalf("%+v, %v", begun, err)
	}
	awaitProblem(t, statusOf(b), "cannot be read")
}
