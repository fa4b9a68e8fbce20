package mesh

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/meshwire"
)

// A frame's texts are stored under a subject that names its events, so that
// they can be fetched, and replaced after an erasure. All the commits of a frame
// begin in one bucket, which keeps the search for an event's frames short.
const bucketBits = 12

func bucketOf(event uint64) uint64 { return event >> bucketBits }

func bucketSubject(origin string, first commit.EventID) string {
	return fmt.Sprintf("%s%s.%s.%d.", textPrefix, origin, first.Stream, bucketOf(first.N))
}

const rangeFormat = "%d.%d."

// textSubject is followed by the number of a part.
func textSubject(origin string, events meshwire.Range) string {
	return bucketSubject(origin, commit.EventID{Stream: events.Stream, N: events.First}) + fmt.Sprintf(rangeFormat, events.First, events.End)
}

func (m *Mesh) textMessages(frame *meshwire.Frame) []message {
	var messages []message
	subject := textSubject(frame.Origin, frame.Range())
	for part, data := range m.keys.Seal(subject, frame.EncodeTexts()) {
		messages = append(messages, message{subject + strconv.Itoa(part), data})
	}
	return messages
}

// errNoTexts says that asking the broker again would not help.
var errNoTexts = errors.New("its texts are missing or damaged")

// fetchTexts gives a frame its texts.
func (m *Mesh) fetchTexts(ctx context.Context, frame *meshwire.Frame) error {
	subject := textSubject(frame.Origin, frame.Range())
	var joiner meshwire.Joiner
	for i, count := 0, 1; i < count; i++ {
		data, err := m.broker.lastText(ctx, subject+strconv.Itoa(i))
		if hasCode(err, jetstream.JSErrCodeMessageNotFound) {
			break
		} else if err != nil {
			return err
		}
		part, err := m.keys.Open(subject, data)
		if err != nil {
			break
		}
		if body := joiner.Add(part); body != nil && frame.DecodeTexts(body) == nil {
			return nil
		}
		count = part.Count
	}
	for i := range frame.Entries {
		frame.Entries[i].Texts = nil
	}
	return errNoTexts
}

// withdrawErased takes off the broker the texts that this engine published and
// has erased since.
func (p *publisher) withdrawErased(ctx context.Context, streams *streams) error {
	return p.engine.WithdrawErased(func(commits []commit.EventID) error {
		buckets := map[string][]commit.EventID{}
		for _, id := range commits {
			bucket := bucketSubject(p.engine.Identity.Origin, id)
			buckets[bucket] = append(buckets[bucket], id)
		}
		for bucket, commits := range buckets {
			frames, err := p.framesHolding(ctx, bucket, commits)
			if err != nil {
				return err
			}
			for events := range frames {
				if err := p.replaceTexts(ctx, streams, events); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// framesHolding finds the published frames with any of one bucket's commits.
// Republishing can have put a commit in several.
func (p *publisher) framesHolding(ctx context.Context, bucket string, commits []commit.EventID) (map[meshwire.Range]bool, error) {
	stream, err := p.broker.js.Stream(ctx, textStream) // Info changes the handle, so not the shared one
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(bucket+">"))
	if err != nil {
		return nil, err
	}
	frames := map[meshwire.Range]bool{}
	for subject := range info.State.Subjects {
		events := meshwire.Range{Stream: commits[0].Stream}
		if _, err := fmt.Sscanf(subject[len(bucket):], rangeFormat, &events.First, &events.End); err != nil {
			continue // not ours
		}
		for _, id := range commits {
			if events.First <= id.N && id.N < events.End {
				frames[events] = true
			}
		}
	}
	return frames, nil
}

// replaceTexts publishes a frame's texts as they are now, and then has the
// broker overwrite the old ones.
func (p *publisher) replaceTexts(ctx context.Context, streams *streams, events meshwire.Range) error {
	frame := &meshwire.Frame{Origin: p.engine.Identity.Origin}
	for first := events.First; first < events.End; first = frame.Range().End {
		commits, err := p.engine.WrittenIn(ctx, events.Stream, first, events.End)
		if err != nil {
			return err
		}
		if len(commits) == 0 && !p.consumer.caughtUp() {
			return errors.New("the broker has events of this engine's that it has yet to read back")
		}
		if len(commits) == 0 { // they went with a discarded disk, and only their texts were published
			return p.deleteTexts(ctx, streams, events, math.MaxUint64)
		}
		for _, c := range commits {
			frame.Add(c.Entry, c.Header)
		}
	}
	fresh, err := p.broker.publish(ctx, p.textMessages(frame))
	if err != nil {
		return err
	}
	return p.deleteTexts(ctx, streams, events, fresh)
}

// deleteTexts removes the copies of a frame's texts that come before a sequence.
func (p *publisher) deleteTexts(ctx context.Context, streams *streams, events meshwire.Range, before uint64) error {
	parts := jetstream.WithGetMsgSubject(textSubject(p.engine.Identity.Origin, events) + "*")
	for next := uint64(1); ; {
		old, err := streams.text.GetMsg(ctx, next, parts)
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && old.Sequence >= before {
			return nil
		}
		if err == nil {
			next, err = old.Sequence+1, streams.text.SecureDeleteMsg(ctx, old.Sequence)
		}
		if err != nil {
			return err
		}
	}
}
