package state

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// Stream is how much of one incarnation's chain of commits the log holds.
type Stream struct {
	Origin    string
	PublicKey ed25519.PublicKey
	Parent    commit.EventID
	// Key made the stream's tokens. It is nil if this engine's own did.
	Key      *commit.TokenKey `json:",omitzero"`
	Events   uint64
	Versions uint32
	Hash     commit.Hash // of its last commit
}

func streamFrom(opening *commit.Opening, key *commit.TokenKey) Stream {
	return Stream{Origin: opening.Origin, PublicKey: opening.PublicKey, Parent: opening.Parent, Key: key}
}

// owns reports whether a stream is this engine's, whichever of its stores wrote it.
func (s *State) owns(stream *Stream) bool { return stream.Origin == s.Identity.Origin }

// Ways in which a commit can fail to continue its stream.
var (
	ErrGap         = errors.New("earlier commits of its stream are missing")
	ErrBrokenChain = errors.New("it does not follow from the commit before it")
)

// continued returns the stream that a commit is about to extend.
func (tx *Txn) continued(h *commit.Header, entry *commit.Entry) (Stream, error) {
	stream, _ := tx.Streams.Get(h.ID.Stream)
	switch {
	case h.ID.N > stream.Events:
		return stream, ErrGap
	case h.ID.N < stream.Events || h.Prev != stream.Hash:
		return stream, ErrBrokenChain
	case h.Opening == nil:
		if !entry.Foreign && h.ID.Stream != tx.Progress.Tip {
			return stream, ErrBrokenChain
		}
		return stream, nil
	case entry.Foreign:
		if entry.Key == nil {
			return stream, errors.New("its stream's token key is missing")
		}
	default:
		parent, _ := tx.Streams.Get(tx.Progress.Tip)
		if h.Opening.Parent != (commit.EventID{Stream: tx.Progress.Tip, N: parent.Events}) || h.Opening.ParentHash != parent.Hash {
			return stream, ErrBrokenChain
		}
	}
	return streamFrom(h.Opening, entry.Key), nil
}

// log adds a commit whose operations have been applied to the unit and to its
// stream. It returns the unit's own copy of the entry.
func (tx *Txn) log(h *commit.Header, stream *Stream, entry *commit.Entry) commit.Entry {
	size := len(entry.Commit) + 64
	for _, text := range entry.Texts {
		size += len(text) + 3
	}
	part := make(codec.Writer, 0, size)
	if len(tx.unit.Parts) == 0 {
		part.Int(tx.Now)
	}
	start := len(part)
	entry.Append(&part)
	reader := codec.NewReader(part[start:])
	kept := commit.ReadEntry(&reader)
	tx.unit.Parts = append(tx.unit.Parts, part)
	tx.unit.Commits = append(tx.unit.Commits, Logged{kept, h.ID, tx.Progress.Seq - h.Events + 1, h.Events})

	stream.Events, stream.Hash = h.ID.N+h.Events, commit.Sum(kept.Commit)
	tx.Streams.Set(tx.Journal(), h.ID.Stream, *stream)
	tx.Progress.LogHash = ChainLog(tx.Progress.LogHash, stream.Hash)
	if !entry.Foreign {
		tx.Progress.Tip = h.ID.Stream
	}
	return kept
}

// ChainLog extends the hash of a log by one commit.
func ChainLog(log, next commit.Hash) commit.Hash {
	var both [2 * sha256.Size]byte
	copy(both[copy(both[:], log[:]):], next[:])
	return sha256.Sum256(both[:])
}

// DecodeRecord is the inverse of joining a unit's Parts.
func DecodeRecord(record []byte) (now int64, entries []commit.Entry, err error) {
	r := codec.NewReader(record)
	now = r.Int()
	for r.More() {
		entries = append(entries, commit.ReadEntry(&r))
	}
	r.Require(len(entries) > 0)
	return now, entries, r.Err()
}

// Replay applies a record of this engine's log.
func (s *State) Replay(record []byte) (*Unit, error) {
	now, entries, err := DecodeRecord(record)
	if err != nil {
		return nil, err
	}
	return s.ReplayEntries(now, entries)
}

// ReplayEntries applies the entries of one unit of this engine's log.
func (s *State) ReplayEntries(now int64, entries []commit.Entry) (*Unit, error) {
	tx := s.Begin(now, commit.Actor{})
	for i := range entries {
		c, ops, err := entries[i].Open()
		if err == nil {
			err = tx.applyEntry(&entries[i], &c.Header, ops)
		}
		if err != nil {
			tx.Rollback()
			return nil, err
		}
	}
	return tx.Seal(), nil
}

// applyEntry applies a commit that is already encoded.
func (tx *Txn) applyEntry(entry *commit.Entry, h *commit.Header, ops []commit.Op) error {
	stream, err := tx.continued(h, entry)
	var filings [commit.MaxOps]int
	id := h.ID
	for i := 0; err == nil && i < len(ops); i++ {
		op := &ops[i]
		if op.Kind.IsVersion() {
			if op.Ref.N != stream.Versions {
				err = ErrBrokenChain
				break
			}
			stream.Versions++
		}
		tx.adoptTokens(&stream, op)
		tx.event = commit.Event{
			Header: h, Op: op, ID: id, Seq: tx.Progress.Seq + 1, Foreign: entry.Foreign, Withheld: entry.Withheld>>i&1 != 0,
			Regained: entry.Foreign && tx.owns(&stream),
		}
		err = tx.apply(&tx.event)
		id, filings[i] = id.Plus(op.Events()), len(tx.unit.Filings)-1
	}
	if err != nil {
		return fmt.Errorf("commit %s: %w", h.ID.Name(commit.EventPrefix), err)
	}
	kept := tx.log(h, &stream, entry)
	for i := range ops {
		if text := kept.Text(i); text != nil && !ops[i].Kind.IsSet() {
			tx.unit.Filings[filings[i]].Text = text
		}
	}
	return nil
}

// adoptTokensFrom rewrites the tokens of an operation from a stream as this
// engine's own.
func (s *State) adoptTokensFrom(from commit.Stream, op *commit.Op) {
	stream, _ := s.Streams.Get(from)
	s.adoptTokens(&stream, op)
}

// RealmOf returns, in this engine's tokens, the realm of an operation that still
// has those of its stream. It needs no lock.
func (s *State) RealmOf(stream *Stream, op *commit.Op) commit.Realm {
	place := commit.Op{Scope: op.Scope, Home: op.Home}
	s.adoptTokens(stream, &place)
	return place.Realm()
}

func (s *State) adoptTokens(stream *Stream, op *commit.Op) {
	if stream.Key == nil || op.Scope == (commit.Token{}) && op.Key == (commit.Token{}) && op.Cause == nil {
		return
	}
	s.Tokens.AdoptOp(commit.NewTokenizer(*stream.Key), op)
}
