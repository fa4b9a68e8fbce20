// Package mesh shares one memory among several engines, over NATS JetStream.
//
// Each engine keeps its own store and answers reads from its own memory. It
// commits locally and then publishes from its log, so it works on while the
// broker is away. State depends only on the set of commits received, so engines
// that have received the same ones agree.
//
//	key, err := mesh.ParseKey(os.Getenv("PREMISE_MESH_KEY"))
//	m, err := mesh.Join(ctx, store, mesh.Config{URL: "nats://localhost:4222", Key: key})
//	defer m.Close()
package mesh

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/meshwire"
	"github.com/premise/premise/internal/wire"
)

// Key is the secret that a mesh's engines share and its broker never sees.
type Key [32]byte

// ParseKey reads a key written as 64 hex digits.
func ParseKey(text string) (key Key, err error) {
	raw, err := hex.DecodeString(strings.TrimSpace(strings.TrimPrefix(text, wire.BOM)))
	if err != nil || len(raw) != len(key) {
		return key, invalid("the mesh key must be 64 hex digits; make one with: openssl rand -hex 32")
	}
	return Key(raw), nil
}

// Config says which mesh to join.
type Config struct {
	// URL is that of a NATS server, or several with commas between.
	URL string
	Key Key
	// Options configure the connection: credentials, TLS and so on.
	Options []nats.Option
}

// Mesh is a store's membership of a mesh, while it is running.
type Mesh struct {
	store  *premise.Store
	engine *engine.Engine
	keys   *meshwire.Keys
	broker *broker
	cursor *cursorFile

	publisher publisher
	consumer  consumer
	peers     peers
	problems  problems

	stop    context.CancelFunc
	running sync.WaitGroup
	close   func() error
}

const (
	// joinTimeout is how long Join waits for a broker.
	joinTimeout = 30 * time.Second
	// flushTimeout is how long Close waits for the last commits to be published.
	flushTimeout = 3 * time.Second
	retryPause   = 250 * time.Millisecond
)

// Join starts replicating a store, and creates the mesh's streams if they do
// not exist. The store remembers that it has joined: whenever it is open
// without its mesh, it refuses to begin effects that need a claim.
//
// The first Join needs the broker. Later ones succeed without it, and connect
// when it returns. A key that is not the mesh's is refused.
func Join(ctx context.Context, store *premise.Store, config Config) (*Mesh, error) {
	e, err := link.EngineOf(store)
	if err != nil {
		return nil, err
	}
	if config.Key == (Key{}) || config.URL == "" {
		return nil, invalid("a mesh needs the broker's URL, and a key that is not all zeros")
	}
	m := &Mesh{store: store, engine: e, keys: meshwire.NewKeys(config.Key), cursor: loadCursor(e)}
	m.problems.logger = e.Logger()
	m.publisher.init(m)
	m.consumer.init(m)
	m.peers.init(m)
	if m.broker, err = dial(config, e.Identity.Origin, m.keys.Fingerprint, &m.problems); err != nil {
		return nil, err
	}
	if err := m.enrol(ctx); err != nil {
		m.broker.conn.Close()
		return nil, err
	}
	var background context.Context
	background, m.stop = context.WithCancel(context.Background())
	m.close = sync.OnceValue(m.shutDown)
	m.keepTrying(background, "publishing", m.publisher.run)
	m.keepTrying(background, "receiving", m.consumer.run)
	m.keepTrying(background, "exchanging heartbeats", m.peers.run)
	e.Go(func(open context.Context) { // closing the store leaves the mesh too
		select {
		case <-open.Done():
			m.stop()
			m.running.Wait()
			m.cursor.save()
			m.broker.conn.Close()
		case <-background.Done():
		}
	})
	return m, nil
}

// enrol checks the key against the broker's, and records the membership.
func (m *Mesh) enrol(ctx context.Context) error {
	status, err := m.store.MeshStatus(ctx)
	if err != nil {
		return err
	}
	member, patience := status.Joined, joinTimeout
	if member {
		patience = time.Second
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		_, failure := m.broker.streams(waiting)
		if err == nil || failure == nil || waiting.Err() == nil { // the cause says more than our own deadline
			err = failure
		}
		if err == nil || errors.Is(err, premise.ErrInvalid) || isRefusal(err) || !pause(waiting, retryPause) {
			break
		}
	}
	switch {
	case errors.Is(err, premise.ErrInvalid):
		return err
	case err != nil && !member:
		return unavailable("cannot join the mesh: %v; check that nats-server runs there with JetStream, and the credentials", err)
	}
	if err := link.SetReplicator(ctx, m.store, replicator{m}); err != nil {
		return err
	}
	m.engine.State.Ledger.SetClaimer(m.claim)
	return nil
}

// isRefusal reports whether the broker or its certificate was turned down, or
// turned us down, which waiting does not change.
func isRefusal(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, nats.ErrAuthorization)
}

// keepTrying runs a loop in the background, and again whenever it fails.
func (m *Mesh) keepTrying(ctx context.Context, doing string, loop func(context.Context) error) {
	m.running.Go(func() {
		for {
			if err := loop(ctx); err != nil && ctx.Err() == nil && !m.engine.Closed() {
				m.problems.report("%s failed, and will be tried again: %v", doing, err)
			}
			if !pause(ctx, retryPause) {
				return
			}
		}
	})
}

// Close publishes what is left, if the broker takes it promptly, and stops
// replicating. The store stays open, and a member.
func (m *Mesh) Close() error { return m.close() }

func (m *Mesh) shutDown() error {
	m.engine.State.Ledger.SetClaimer(nil)
	if !m.engine.Closed() && m.broker.conn.IsConnected() {
		m.publisher.flush(flushTimeout)
	}
	m.stop()
	m.running.Wait()
	m.broker.conn.Close()
	if m.engine.Closed() {
		return nil
	}
	m.cursor.save()
	return link.SetReplicator(context.Background(), m.store, nil)
}

// pause sleeps, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func invalid(format string, args ...any) error {
	return &premise.Error{Code: premise.ErrInvalid, Message: fmt.Sprintf(format, args...)}
}

func unavailable(format string, args ...any) error {
	return &premise.Error{Code: premise.ErrUnavailable, Message: fmt.Sprintf(format, args...)}
}
