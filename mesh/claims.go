package mesh

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/meshwire"
)

// claim is the ledger's claimer. A round of a key is one subject, and the first
// message on it wins: the broker refuses any other, with a quorum.
func (m *Mesh) claim(ctx context.Context, key commit.Token, round int, claim ledger.Claim) (winner ledger.Claim, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	streams, err := m.broker.knownStreams(ctx)
	if err != nil {
		return winner, err
	}
	body, err := json.Marshal(claim)
	if err != nil {
		return winner, err
	}
	subject := fmt.Sprintf("%s%x-%d", claimPrefix, m.keys.Claims.Adopt(m.engine.State.Tokens, key), round)
	_, err = m.broker.js.Publish(ctx, subject, m.keys.Seal(subject, body)[0], jetstream.WithExpectLastSequencePerSubject(0))
	if !hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant) {
		return claim, err
	}
	for { // the winning claim may still be on its way to a quorum
		stored, err := streams.claims.GetLastMsgForSubject(ctx, subject)
		if err == nil {
			return m.openClaim(subject, stored.Data)
		}
		if !hasCode(err, jetstream.JSErrCodeMessageNotFound) || !pause(ctx, claimPoll) {
			return winner, err
		}
	}
}

const claimPoll = 2 * time.Millisecond

func (m *Mesh) openClaim(subject string, data []byte) (claim ledger.Claim, err error) {
	part, err := m.keys.Open(subject, data)
	if err == nil {
		err = json.Unmarshal(new(meshwire.Joiner).Add(part), &claim)
	}
	if err != nil {
		m.problems.report("the claim on %s cannot be read, so its key cannot run: %v", subject, err)
	}
	return claim, err
}
