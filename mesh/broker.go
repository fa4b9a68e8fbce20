package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// An engine publishes only under its own name, but for claims, so that the
// broker's permissions can hold it to that.
const (
	logStream   = "PREMISE_LOG"    // premise.log.ENGINE
	textStream  = "PREMISE_TEXT"   // premise.text.ENGINE.STREAM.BUCKET.FIRST.END.PART
	claimStream = "PREMISE_CLAIMS" // premise.claim.TOKEN
	logPrefix   = "premise.log."
	textPrefix  = "premise.text."
	claimPrefix = "premise.claim."
	beatPrefix  = "premise.beat." // + ENGINE; not stored

	fingerprintField = "premise_key_fingerprint"
	replicas         = 3
	requestTimeout   = 3 * time.Second
	// placementPatience lets a cluster that is starting find its third server
	// before a stream is made with two copies.
	placementPatience = 10 * time.Second
	// windowBytes bounds what is published and not yet acknowledged, so that a
	// large change does not time out behind itself.
	windowBytes = 2 << 20
)

// broker is the connection to NATS.
type broker struct {
	conn        *nats.Conn
	js          jetstream.JetStream
	fingerprint string
	problems    *problems
	known       atomic.Pointer[streams]
	// unreachable is why the last attempt to connect failed.
	unreachable atomic.Pointer[error]
	// unplaced is when the cluster began to refuse three copies of a stream.
	unplaced atomic.Pointer[time.Time]
}

// streams are the mesh's three streams, as they were when last looked up.
type streams struct {
	log, text, claims jetstream.Stream
}

// generation changes when the log or text stream is deleted and made again,
// which restarts its sequence.
func (s *streams) generation() string {
	return fmt.Sprint(s.log.CachedInfo().Created.UnixNano(), "-", s.text.CachedInfo().Created.UnixNano())
}

func dial(config Config, origin, fingerprint string, problems *problems) (*broker, error) {
	b := &broker{fingerprint: fingerprint, problems: problems}
	b.unreachable.Store(&nats.ErrNoServers)
	failed := func(_ *nats.Conn, err error) {
		b.unreachable.Store(&err)
		problems.report("cannot connect to the broker: %v", err)
	}
	options := append([]nats.Option{
		nats.Name("premise " + origin),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(2 * time.Second),
		// Whatever was not acknowledged is sent again from the log. A buffer would
		// only let a claim land long after its caller gave up.
		nats.ReconnectBufSize(-1),
		// A denied permission looks like a timeout to the call itself.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrAuthorization) {
				b.unreachable.Store(&err)
			}
			problems.report("the broker says: %v", err)
		}),
		nats.ReconnectErrHandler(failed),
		nats.ReconnectHandler(func(*nats.Conn) { b.unreachable.Store(&nats.ErrNoServers) }),
	}, config.Options...)
	conn, err := nats.Connect(config.URL, options...)
	if err != nil {
		return nil, invalid("cannot use the broker's URL or options: %v", err)
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout), jetstream.WithPublishAsyncTimeout(requestTimeout))
	if err != nil {
		conn.Close()
		return nil, err
	}
	b.conn, b.js = conn, js
	return b, nil
}

// streams looks the streams up afresh, and creates any that is missing.
func (b *broker) streams(ctx context.Context) (*streams, error) {
	if !b.conn.IsConnected() {
		return nil, *b.unreachable.Load()
	}
	var s streams
	var err error
	if s.log, err = b.stream(ctx, jetstream.StreamConfig{Name: logStream, Subjects: []string{logPrefix + "*"}}); err != nil {
		return nil, err
	}
	if s.text, err = b.stream(ctx, jetstream.StreamConfig{Name: textStream, Subjects: []string{textPrefix + ">"}}); err != nil {
		return nil, err
	}
	// Deleting a claim would move its sequence back, and let a key be won twice.
	claims := jetstream.StreamConfig{Name: claimStream, Subjects: []string{claimPrefix + "*"}, MaxMsgsPerSubject: 1, DenyDelete: true, DenyPurge: true}
	if s.claims, err = b.stream(ctx, claims); err != nil {
		return nil, err
	}
	b.unplaced.Store(nil)
	if old := b.known.Swap(&s); old != nil && !old.claims.CachedInfo().Created.Equal(s.claims.CachedInfo().Created) {
		b.problems.report("stream %s was made again, and its claims are lost; a key that is in flight, or that an engine has not heard of, can run twice", claimStream)
	}
	return &s, nil
}

// knownStreams is streams for a caller that can do with the last look-up.
func (b *broker) knownStreams(ctx context.Context) (*streams, error) {
	if s := b.known.Load(); s != nil {
		return s, nil
	}
	return b.streams(ctx)
}

func (b *broker) stream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := b.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = b.create(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", config.Name, err)
	}
	if copies := stream.CachedInfo().Config.Replicas; copies < replicas && b.conn.ConnectedClusterName() != "" {
		b.problems.report("stream %s has %d of %d replicas, and stops with any of its servers; once there are enough, run: nats stream edit %[1]s --replicas %[3]d", config.Name, copies, replicas)
	}
	if stream.CachedInfo().Config.Metadata[fingerprintField] != b.fingerprint {
		b.known.Store(nil)
		return nil, invalid("the mesh key is not the one that stream %s was made with; give every engine the same key, or each mesh a NATS account of its own", config.Name)
	}
	return stream, nil
}

// create makes a stream, in three copies where the cluster allows.
func (b *broker) create(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	config.Storage, config.Replicas = jetstream.FileStorage, 1
	config.Metadata = map[string]string{fingerprintField: b.fingerprint}
	if b.conn.ConnectedClusterName() != "" {
		config.Replicas = replicas
	}
	stream, err := b.js.CreateStream(ctx, config)
	if config.Replicas == 1 || !hasCode(err, noSuitablePeers, insufficientResources) {
		return stream, err
	}
	b.unplaced.CompareAndSwap(nil, new(time.Now()))
	if since := b.unplaced.Load(); since == nil || time.Since(*since) < placementPatience {
		return nil, err
	}
	config.Replicas--
	return b.js.CreateStream(ctx, config)
}

// What the broker answers when a cluster has too few servers for a stream.
const (
	noSuitablePeers       jetstream.ErrorCode = 10005
	insufficientResources jetstream.ErrorCode = 10023
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	failure, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, failure.ErrorCode)
}

// message is a sealed part on its way to a stream.
type message struct {
	subject string
	data    []byte
}

// publish returns, once the broker has durably stored all of some messages, the
// sequence of the first. After an error any of them may be stored.
func (b *broker) publish(ctx context.Context, messages []message) (first uint64, err error) {
	var acks []jetstream.PubAckFuture
	inFlight := 0
	for i, m := range messages {
		ack, err := b.js.PublishAsync(m.subject, m.data, jetstream.WithRetryAttempts(0))
		if err != nil {
			return 0, err
		}
		acks, inFlight = append(acks, ack), inFlight+len(m.data)
		for len(acks) > 0 && (inFlight > windowBytes || i == len(messages)-1) {
			select {
			case stored := <-acks[0].Ok():
				first = cmp.Or(first, stored.Sequence)
			case err := <-acks[0].Err():
				return 0, err
			case <-ctx.Done():
				return 0, ctx.Err()
			}
			acks, inFlight = acks[1:], inFlight-len(acks[0].Msg().Data)
		}
	}
	return first, nil
}
