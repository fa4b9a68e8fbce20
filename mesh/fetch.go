package mesh

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// fetchMessages of the largest size stay under the 64 MiB that the broker
	// buffers for a client. Fetching by size allocates for a million messages.
	fetchMessages  = 64
	fetchWait      = 10 * time.Second
	fetchHeartbeat = time.Second
	// consumerIdle is when the broker drops a consumer that we have left behind.
	consumerIdle = 30 * time.Second
)

// delivery is one message of the log stream. One with no subject only says that
// nothing more was waiting.
type delivery struct {
	message
	seq  uint64
	last bool
}

// fetch delivers the log stream after a sequence, in order, until something
// fails. The client's own ordered consumer can hang when its server dies, so
// this keeps its own place, and makes a new consumer on each attempt.
func (b *broker) fetch(ctx context.Context, streams *streams, after uint64, deliveries chan<- delivery) error {
	consumer, err := streams.log.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Name: rand.Text(), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: consumerIdle, Replicas: 1, MemoryStorage: true,
	})
	if err != nil {
		return err
	}
	deliver := func(d delivery) error {
		select {
		case deliveries <- d:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if consumer.CachedInfo().NumPending == 0 {
		err = deliver(delivery{seq: after, last: true})
	}
	for delivered := uint64(0); err == nil; {
		err = fetchBatch(ctx, consumer, &delivered, deliver)
	}
	return err
}

func fetchBatch(ctx context.Context, consumer jetstream.Consumer, delivered *uint64, deliver func(delivery) error) error {
	batch, err := consumer.Fetch(fetchMessages, jetstream.FetchMaxWait(fetchWait), jetstream.FetchHeartbeat(fetchHeartbeat))
	if err != nil {
		return err
	}
	for {
		var received jetstream.Msg
		select {
		case received = <-batch.Messages():
		case <-ctx.Done():
			return ctx.Err()
		}
		if received == nil {
			return batch.Error()
		}
		meta, err := received.Metadata()
		if err != nil {
			return err
		}
		if *delivered++; meta.Sequence.Consumer != *delivered {
			return errors.New("a message was lost on its way from the broker")
		}
		if err := deliver(delivery{message{received.Subject(), received.Data()}, meta.Sequence.Stream, meta.NumPending == 0}); err != nil {
			return err
		}
	}
}

// lastText returns the latest message on a subject of the text stream. The
// client has this call too, but all the text of a catch-up passes through it,
// and its JSON decoder is several times slower.
func (b *broker) lastText(ctx context.Context, subject string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := json.Marshal(map[string]string{"last_by_subj": subject})
	if err != nil {
		return nil, err
	}
	response, err := b.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+textStream, request)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Error   *jetstream.APIError `json:"error"`
		Message struct {
			Data []byte `json:"data"`
		} `json:"message"`
	}
	if err = json.Unmarshal(response.Data, &reply); err == nil && reply.Error != nil {
		err = reply.Error
	}
	return reply.Message.Data, err
}
