package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/mesh"
)

func init() {
	register(func(w *workloads) []row {
		return []row{
			{w.memory40k, "mesh-forget", writing, meshForget},
			{w.memory40k, "mesh-get", writing, meshGet},
			{w.memory40k, "mesh-put", writing, meshPut},
			{w.memory1m, "mesh-catch-up", writing, meshCatchUp},
		}
	})
}

// cluster is three NATS servers in this process, as examples/nats configures them.
type cluster struct {
	*trial
	url   string
	login nats.Option
}

func (t *trial) newCluster() cluster {
	require("sh", "dash")
	var ports []string
	var held lifetime
	for range 6 {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		held.cleanup(listener.Close)
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	dir := t.tempDir()
	t.execute("..", []string{"PORTS=" + strings.Join(ports, " ")}, "sh", "examples/nats/configure.sh", dir, "engine-unused")
	check(held.end())
	for _, name := range []string{"n1", "n2", "n3"} {
		options := must(server.ProcessConfigFile(filepath.Join(dir, name+".conf")))
		options.NoSigs = true
		node := must(server.NewServer(options))
		node.Start()
		t.cleanup(func() error {
			node.Shutdown()
			node.WaitForShutdown()
			return nil
		})
	}
	password := must(os.ReadFile(filepath.Join(dir, "secrets", "admin")))
	return cluster{t, "nats://127.0.0.1:" + ports[0], nats.UserInfo("admin", string(password))}
}

func (c cluster) join(s *store) *mesh.Mesh {
	m := must(mesh.Join(c.ctx, s.Store, mesh.Config{URL: c.url, Key: mesh.Key{1}, Options: []nats.Option{c.login}}))
	c.cleanup(m.Close)
	return m
}

// until polls, and gives up on something that has plainly stopped.
func (t *trial) until(what string, pause func(), done func() bool) {
	for start := time.Now(); !done(); pause() {
		if check(t.ctx.Err()); time.Since(start) > 10*time.Minute {
			check(errors.New("gave up waiting until " + what))
		}
	}
}

func nap() { time.Sleep(2 * time.Millisecond) }

// quiet waits until some engines have nothing left to publish, apply or file.
func (c cluster) quiet(stores ...*store) {
	c.until("the mesh is quiet", nap, func() bool {
		events := must(stores[0].Stats(c.ctx)).AuditSeq
		return !slices.ContainsFunc(stores, func(s *store) bool {
			stats := must(s.Stats(c.ctx))
			return stats.AuditSeq != events || stats.ConsumedSeq < events || must(s.MeshStatus(c.ctx)).Unpublished > 0
		})
	})
}

func (t *trial) emptyStore() *store {
	s := &store{dir: t.tempDir()}
	s.open()
	t.cleanup(s.close)
	return s
}

// pair returns an engine that imported the workload, and a peer that has caught up.
func (c cluster) pair() (origin, peer *store) {
	origin, peer = c.newStore(c.graph(), premise.Eager), c.emptyStore()
	c.join(origin)
	c.join(peer)
	c.quiet(origin, peer)
	return origin, peer
}

// bareStream returns a function that publishes one message to a stream with
// three replicas, and returns when another connection has consumed it.
func (c cluster) bareStream() func(int) {
	connect := func() jetstream.JetStream {
		conn := must(nats.Connect(c.url, c.login))
		c.cleanup(func() error { conn.Close(); return nil })
		return must(jetstream.New(conn))
	}
	publisher, message := connect(), make([]byte, 400) // about the size of a forget's
	rand.Read(message)
	must(publisher.CreateStream(c.ctx, jetstream.StreamConfig{Name: "bare", Replicas: 3}))
	consumer := must(connect().CreateConsumer(c.ctx, "bare", jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true}))
	received := must(consumer.Messages())
	c.cleanup(func() error { received.Stop(); return nil })
	return func(int) {
		must(publisher.PublishAsync("bare", message))
		agree("bytes consumed", len(must(received.Next(jetstream.NextMaxWait(time.Minute))).Data()), len(message))
	}
}

func meshForget(t *trial) {
	const rounds = 9
	n, c := t.scaled(40, 10), t.newCluster()
	origin, peer := c.pair()
	next, bare := cycle(t.graph().smallRoots(rounds*n, 0)), c.bareStream()
	var afterReply []float64
	f := t.race(rounds, side{ours, func() float64 {
		times := make([]float64, n)
		for i := range times {
			id, seq := next(), must(peer.Stats(t.ctx)).AuditSeq
			must(peer.Get(id))
			local := timed(func() { t.forget(origin, id) })
			remote := timed(func() {
				for ; peer.content(id) != ""; seq++ {
					check(must(link.EngineOf(peer.Store)).Await(t.ctx, seq)) // polling would take a core from the broker
				}
			})
			times[i], afterReply = local+remote, append(afterReply, remote)
			c.quiet(origin, peer)
		}
		return median(times)
	}}, side{"JetStream publish to consume", func() float64 {
		times := make([]float64, n)
		for i := range times {
			times[i] = timed(func() { bare(i) })
			nap()
		}
		return median(times)
	}})
	t.within(f[0], f[1], 2)
	t.within(figure{"from the forget's reply", median(afterReply), duration}, f[1], noTarget)
	t.notef("From the start of a forget on one engine to the refusal on another, with an fsync on each. The three servers run in this process.")
}

func meshGet(t *trial) {
	joined, _ := t.newCluster().pair()
	f := t.race(readRounds, t.getter(ours, joined.Store), t.getter("in no mesh", t.newStore(t.graph(), premise.Eager).Store))
	t.within(f[0], f[1], 1.1)
}

func meshPut(t *trial) {
	const rounds = 7
	// A round must span several frames, or their cost would fall outside it.
	n, g, c := t.scaled(2000, 200), t.graph(), t.newCluster()
	joined, peer := c.pair()
	arrivals := g.arrivals(rounds * n)
	putter := func(name string, s *store) side {
		next := cycle(arrivals)
		return side{name, func() float64 {
			defer c.quiet(joined, peer)
			defer t.settle(s)
			return latency(n, func(int) { must(s.Put(t.ctx, g.draft(next()))) })
		}}
	}
	f := t.race(rounds, putter(ours, joined), putter("in no mesh", t.newStore(g, premise.Eager)))
	agree("a record that was put, on the peer", peer.content(arrivals[n-1].id), arrivals[n-1].content)
	t.within(f[0], f[1], 1.2)
	t.notef("The three servers and a peer share the processor and the disk with the writer.")
}

func meshCatchUp(t *trial) {
	g, c := t.graph(), t.newCluster()
	n, last := float64(len(g.records)), g.records[len(g.records)-1]
	origin := t.newStore(g, premise.Eager)
	membership := c.join(origin)
	published := timed(func() { c.quiet(origin) })
	check(errors.Join(membership.Close(), origin.close()))

	late := t.emptyStore()
	runtime.GC()
	var caughtUp float64
	t.as(ours, func() {
		caughtUp = timed(func() {
			c.join(late)
			t.until("the engine has caught up", nap, func() bool { return late.content(last.id) != "" })
		})
	})
	t.sameContent(ours, late.content)
	f := asRates(figure{name: ours, cost: caughtUp / n}, figure{name: "a local import", cost: origin.imported / n}, figure{cost: published / n})
	t.faster(f[0], f[1], 0.5)
	t.notef("The origin published them at %s.", f[2])
}
