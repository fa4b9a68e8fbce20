package mesh_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/filescan"
	"github.com/premise/premise/internal/meshwire"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// trial is a fleet under load. Its engines are a, b and c.
type trial struct {
	*fleet
	*load
	a, b, c *node
}

// TestThreeEnginesOnACluster gives one fleet each fault in turn. After each, the
// load stops and the engines must agree on everything that they acknowledged.
func TestThreeEnginesOnACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs seven processes for about a minute")
	}
	t.Parallel()
	f := startFleet(t)
	r := &trial{f, newLoad(), f.nodes[0], f.nodes[1], f.nodes[2]}
	for _, fault := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"an engine is killed", r.killEngine},
		{"an engine is cut off and messages are deleted", r.cutOffAndDelete},
		{"the streams are made again", r.recreateStreams},
		{"an old copy of a directory is put back", r.restoreCopy},
		{"an old bundle is restored", r.restoreBundle},
		{"text is erased", r.erase},
		{"an engine oversteps its permissions", r.overstep},
		{"a new engine starts from a bundle", r.joinFromBundle},
		{"the stream leader is killed", r.killLeader},
	} {
		passed := t.Run(fault.name, func(t *testing.T) {
			r.start(t, f.nodes)
			r.awaitRun(t)
			fault.run(t)
			r.stop()
			r.audit(t, f.converge(t))
		})
		if !passed {
			return
		}
	}
	for _, n := range f.nodes {
		if v, err := ask(n, serve.Verify, premise.VerifyOptions{}); err != nil || !v.OK {
			t.Errorf("%s does not verify: %v %q", n.name, err, v.Problems)
		}
	}
}

func (r *trial) killLeader(t *testing.T) {
	leader := r.servers[r.stream("PREMISE_LOG").CachedInfo().Cluster.Leader]
	leader.kill()
	r.awaitWrites(t, r.nodes...)
	r.awaitRun(t)
	r.stop()
	r.audit(t, r.converge(t)) // on two servers
	leader.start()
	r.stream("PREMISE_LOG")
}

func (r *trial) killEngine(t *testing.T) {
	r.a.kill()
	r.awaitWrites(t, r.b, r.c)
	r.awaitRun(t)
	r.a.start()
	r.awaitWrites(t, r.a)
}

// cutOffAndDelete takes from the broker a frame of one engine and the texts of
// another's, before the third has seen them.
func (r *trial) cutOffAndDelete(t *testing.T) {
	r.c.cable.cut()
	for _, lost := range []struct {
		origin          *node
		stream, subject string
	}{{r.a, "PREMISE_LOG", "premise.log." + r.a.name}, {r.b, "PREMISE_TEXT", "premise.text." + r.b.name + ".>"}} {
		r.awaitWrites(t, r.nodes...)
		must(ask(lost.origin, serve.Put, premise.Draft{ID: lost.stream, Content: "published after the cut"}))
		awaitOthers := func() { must(ask(lost.origin, serve.Forget, forgetting(lost.stream, r.a.name, r.b.name))) }
		awaitOthers()
		stream := r.stream(lost.stream)
		last := must(stream.GetLastMsgForSubject(t.Context(), lost.subject))
		awaitOthers() // or they would have it repaired before the third is back
		check(stream.DeleteMsg(t.Context(), last.Sequence))
	}
	if _, err := r.try(r.c, -1); !errors.Is(err, premise.ErrUnavailable) {
		t.Errorf("with no broker, a new key is answered with: %v", err)
	}
	r.c.cable.mend()
	r.c.awaitConnected(true)
	awaitProblem(t, r.c.status, "texts are missing")
	eventually(t, "the key that was refused runs", func() error {
		status, err := r.try(r.c, -1)
		return unless(status == premise.StatusRun, "%q, %v", status, err)
	})
}

func forgetting(id string, waitFor ...string) serve.ForgetRequest {
	return serve.ForgetRequest{ID: id, ForgetOptions: premise.ForgetOptions{Reason: "over", PeerWait: waitingFor(waitFor...)}}
}

func (r *trial) deleteStream(t *testing.T, name string) {
	eventually(t, name+" is deleted", func() error {
		if err := r.admin.DeleteStream(context.Background(), name); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		return nil
	})
}

// recreateStreams loses the log and texts while one engine is behind. The claims
// go only once all agree: until then, they alone keep a key from running twice.
func (r *trial) recreateStreams(t *testing.T) {
	r.b.cable.cut()
	r.awaitWrites(t, r.nodes...)
	r.deleteStream(t, "PREMISE_LOG")
	r.deleteStream(t, "PREMISE_TEXT")
	r.b.cable.mend()
	r.awaitWrites(t, r.nodes...)
	r.stop()
	r.converge(t)

	r.deleteStream(t, "PREMISE_CLAIMS")
	awaitProblem(t, r.a.status, "its claims are lost")
	r.start(t, r.nodes)
	r.awaitRun(t)
}

// restore has an engine go on from a backup, loses its disk, and puts the backup
// in its place. Its writes had all been published, so it must get them back.
func (r *trial) restore(t *testing.T, n *node, key int, putBack func()) {
	r.awaitWrites(t, n)
	eventually(t, "a key runs after the backup", func() error {
		status, err := r.try(n, key)
		return unless(status == premise.StatusRun, "%q, %v", status, err)
	})
	r.stop()
	r.converge(t)
	n.kill()
	check(os.RemoveAll(n.dir))
	putBack()
	n.start()
	r.start(t, r.nodes)
	eventually(t, "the restored engine finds the key done", func() error {
		_, _ = ask(n, serve.AcceptGap, serve.AcceptGapRequest{Reason: "the mesh has the claims"}) // a copy has no gap
		status, err := r.try(n, key)
		return unless(status == premise.StatusDone, "%q, %v", status, err)
	})
	r.awaitWrites(t, n)
}

func (r *trial) restoreCopy(t *testing.T) {
	r.b.kill()
	_ = os.Remove(filepath.Join(r.b.dir, "premise.sock")) // a socket cannot be copied
	backup := t.TempDir()
	check(os.CopyFS(backup, os.DirFS(r.b.dir)))
	r.b.start()
	r.restore(t, r.b, -2, func() { check(os.CopyFS(r.b.dir, os.DirFS(backup))) })
}

// client is for streams, and for an engine that is running.
func (n *node) client() client.Client {
	c := must(client.Connect(n.t.Context(), n.dir, client.Options{}))
	n.t.Cleanup(func() { c.Close() })
	return c
}

func (n *node) export() *bytes.Buffer {
	bundle := new(bytes.Buffer)
	must(client.DoStream(n.t.Context(), n.client(), serve.Export, serve.ExportRequest{}, serve.Stream{Out: bundle}))
	return bundle
}

func (r *trial) restoreBundle(t *testing.T) {
	bundle := r.c.export()
	r.restore(t, r.c, -3, func() { must(premise.Restore(t.Context(), r.c.dir, bundle, premise.RestoreOptions{})) })
	awaitProblem(t, r.a.status, r.c.name+" has a new signing key")
}

func (r *trial) joinFromBundle(t *testing.T) {
	store := must(premise.Open(r.spare.dir, nil))
	must(store.Import(t.Context(), r.a.export(), premise.ImportOptions{}))
	check(store.Close())
	r.awaitWrites(t, r.nodes...)
	r.addUser(r.spare)
	r.spare.start()
	r.nodes = append(r.nodes, r.spare)
	r.spare.awaitConnected(true)
	r.awaitWrites(t, r.a)
}

func (r *trial) overstep(t *testing.T) {
	denials := make(chan error, 1)
	conn := r.connect(r.a.name, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denials <- err }))
	for _, subject := range []string{
		"premise.log." + r.b.name, "premise.text." + r.b.name + ".1", "premise.beat." + r.b.name,
		"$JS.API.STREAM.DELETE.PREMISE_CLAIMS", "$JS.API.STREAM.PURGE.PREMISE_LOG", "$JS.API.STREAM.MSG.DELETE.PREMISE_LOG",
	} {
		check(conn.Publish(subject, nil))
		eventually(t, subject+" is denied", func() error { return unless(len(denials) > 0, "not yet") })
		if err := <-denials; !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("%s: %v", subject, err)
		}
	}
	if _, err := nats.Connect(r.addresses[0]); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("with no password: %v", err)
	}
}

// decrypted returns all that the mesh key makes of the log and text streams.
func (r *trial) decrypted(t *testing.T) string {
	keys := meshwire.NewKeys(testKey)
	var all strings.Builder
	for name, boundTo := range map[string]func(string) string{
		"PREMISE_LOG":  func(subject string) string { return subject },
		"PREMISE_TEXT": func(subject string) string { return subject[:strings.LastIndex(subject, ".")+1] },
	} {
		eventually(t, name+" is read", func() error {
			var joiner meshwire.Joiner
			return messages(r.stream(name), ">", func(m *jetstream.RawStreamMsg) {
				all.Write(joiner.Add(must(keys.Open(boundTo(m.Subject), m.Data))))
			})
		})
	}
	return all.String()
}

func (r *trial) erase(t *testing.T) {
	const home, secret, neighbour, control = "stays-at-home", "to-be-erased", "shares-its-frame", "sent-in-the-clear"
	holds := func(dir string, texts ...string) bool { return len(must(filescan.Find(dir, texts...))) > 0 }
	must(ask(r.a, serve.Put, premise.Draft{Lane: "notes", Subject: home, Content: home}))
	_, err := client.DoStream(t.Context(), r.a.client(), serve.Import, serve.ImportRequest{}, serve.Stream{In: strings.NewReader(
		fmt.Sprintf(`[{"id":"secret","content":%q},{"id":"neighbour","content":%q}]`, secret, neighbour),
	)})
	check(err)
	r.stop()
	r.converge(t)
	if all := r.decrypted(t); !strings.Contains(all, secret) || strings.Contains(all, home) {
		t.Errorf("the streams should have the shared text, and not the home lane's")
	}
	for _, n := range r.nodes {
		if !holds(n.dir, secret) || holds(n.dir, home) != (n == r.a) {
			t.Errorf("%s should have the shared text, and the home lane's only if it wrote it", n.name)
		}
	}

	must(ask(r.b, serve.Erase, serve.EraseRequest{ID: "secret", EraseOptions: premise.EraseOptions{Reason: "asked to", PeerWait: waitingFor(premise.AllPeers)}}))
	for _, n := range r.nodes {
		if holds(n.dir, secret) || !holds(n.dir, neighbour) {
			t.Errorf("%s should have lost the erased text, and only that", n.name)
		}
	}
	eventually(t, "the origin withdraws the erased text, and only that", func() error {
		all := r.decrypted(t)
		return unless(!strings.Contains(all, secret) && strings.Contains(all, neighbour), "not yet")
	})

	must(r.admin.Publish(t.Context(), "premise.claim.control", []byte(control)))
	for name := range r.servers {
		dir := filepath.Join(r.dir, name)
		eventually(t, "the control reaches "+name, func() error { return unless(holds(dir, control), "not yet") })
		if found := must(filescan.Find(dir, plainText, home, secret, neighbour)); found != nil {
			t.Errorf("plain text is in %q", found)
		}
	}
}
