package state

import (
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

// Txn builds one unit. Its changes take effect at once for the writer, and for
// nobody else until the unit is published. After an error, roll it back.
type Txn struct {
	*State
	Now   int64
	Actor commit.Actor
	// Invalidated counts the records that the transaction's cascades took.
	Invalidated int

	unit *Unit
	todo agenda

	// The local commit being written; its operations are in scratch.
	call   commit.EventID
	header commit.Header
	stream Stream
	event  commit.Event
}

// scratch is memory that transactions take turns to use.
type scratch struct {
	ops, fields, texts, encoded codec.Writer
	placed                      []placedOp
	salts                       commit.Salts
	cites                       []uint32
	facets                      lastFew[Facets]
	traits                      lastFew[index.Traits]
}

// placedOp says where an operation's text ends in scratch, and which filing
// is to have it.
type placedOp struct{ textEnd, filing int }

// A commit is closed early past this size, to keep each cheap to read.
const commitBytes = 256 << 10

// Begin starts a transaction at a time, which is raised to the last commit's.
// It reuses the memory of the one before.
func (s *State) Begin(now int64, actor commit.Actor) *Txn {
	tx := &s.txn
	*tx = Txn{State: s, Now: max(now, s.Progress.Clock), Actor: actor, unit: newUnit(checkpoint{s.Progress, s.Census})}
	own, _ := s.Streams.Get(s.Identity.Stream)
	tx.call, tx.stream = commit.EventID{Stream: s.Identity.Stream, N: own.Events}, own
	s.scratch.reset()
	return tx
}

func (s *scratch) reset() { s.ops, s.texts, s.placed = s.ops[:0], s.texts[:0], s.placed[:0] }

// Call returns the op_id of the events that the transaction writes.
func (tx *Txn) Call() commit.EventID { return tx.call }

// NextEvent returns the id that the next operation will have.
func (tx *Txn) NextEvent() commit.EventID {
	if len(tx.scratch.placed) == 0 {
		return commit.EventID{Stream: tx.call.Stream, N: tx.stream.Events}
	}
	return tx.header.ID.Plus(tx.header.Events)
}

// Journal is where tables outside this package record their changes.
func (tx *Txn) Journal() *table.Journal { return &tx.unit.Journal }

// Sweeps lists the set operations so far.
func (tx *Txn) Sweeps() []Sweep { return tx.unit.Sweeps }

// Empty reports whether the transaction has changed nothing.
func (tx *Txn) Empty() bool { return tx.Progress.Seq == tx.unit.before.progress.Seq }

// Reserve makes room for a number of new records.
func (tx *Txn) Reserve(records int) {
	tx.Graph.Reserve(records)
	tx.unit.steps = slices.Grow(tx.unit.steps, 2*records)
	tx.unit.Filings = slices.Grow(tx.unit.Filings, records)
}

// Do logs and applies an operation, and all that follows from it.
func (tx *Txn) Do(op *commit.Op) error {
	if err := tx.Emit(op); err != nil {
		return err
	}
	return tx.Settle()
}

// Emit logs and applies one operation; [Txn.Settle] must follow before the
// end. It names the version, if the operation writes one, and seals the text.
func (tx *Txn) Emit(op *commit.Op) error { return tx.emit(op, nil) }

// emit is Emit for a text that may be sealed already.
func (tx *Txn) emit(op *commit.Op, sealed []byte) error {
	s := &tx.scratch
	if len(s.placed) == commit.MaxOps || len(s.ops)+len(s.texts) > commitBytes {
		tx.closeCommit(true)
	}
	if len(s.placed) == 0 {
		tx.openCommit()
	}
	if op.Kind.IsVersion() {
		op.Ref = commit.Ref{Stream: tx.call.Stream, N: tx.stream.Versions}
		tx.stream.Versions++
	}
	if s.texts.Raw(sealed); sealed == nil && op.Text != nil {
		op.TextHash = op.Text.Seal(&s.texts, &s.salts)
	}
	tx.header.AppendOp(&s.ops, &s.fields, op)
	tx.event = commit.Event{Header: &tx.header, Op: op, ID: tx.header.ID.Plus(tx.header.Events), Seq: tx.Progress.Seq + 1}
	tx.header.Events += op.Events()
	err := tx.apply(&tx.event)
	s.placed = append(s.placed, placedOp{len(s.texts), len(tx.unit.Filings) - 1})
	return err
}

func (tx *Txn) openCommit() {
	tx.header = commit.Header{ID: tx.NextEvent(), Prev: tx.stream.Hash, Call: tx.call.N, Time: tx.Now, Actor: tx.Actor}
	if tx.header.ID.N == 0 {
		parent, _ := tx.Streams.Get(tx.Progress.Tip)
		tx.header.Opening = &commit.Opening{
			Origin: tx.Identity.Origin, PublicKey: tx.Identity.PublicKey,
			Parent: commit.EventID{Stream: tx.Progress.Tip, N: parent.Events}, ParentHash: parent.Hash,
		}
		tx.stream = streamFrom(tx.header.Opening, nil)
	}
}

// closeCommit encodes the open commit, if any, and adds it to the unit.
func (tx *Txn) closeCommit(more bool) {
	s := &tx.scratch
	if len(s.placed) == 0 {
		return
	}
	tx.header.More = more
	s.encoded = s.encoded[:0]
	tx.header.Append(&s.encoded)
	s.encoded.Raw(s.ops)
	var texts [commit.MaxOps][]byte
	start := 0
	for i, op := range s.placed {
		texts[i], start = s.texts[start:op.textEnd], op.textEnd
	}
	entry := tx.log(&tx.header, &tx.stream, &commit.Entry{Commit: s.encoded, Texts: texts[:len(s.placed)]})
	for i, op := range s.placed {
		if text := entry.Text(i); text != nil {
			tx.unit.Filings[op.filing].Text = text
		}
	}
	s.reset()
}

// Seal ends a settled transaction that is not empty.
func (tx *Txn) Seal() *Unit {
	tx.closeCommit(false)
	tx.Progress.Clock = tx.Now
	tx.Progress.Records, tx.Progress.Versions = tx.Graph.Records(), tx.Graph.Versions()
	tx.unit.Progress, tx.unit.Policy = tx.Progress, tx.Registry.Current()
	unit := tx.unit
	tx.notify(unit, unit.exposed)
	tx.end()
	return unit
}

// Rollback takes back all that the transaction did.
func (tx *Txn) Rollback() {
	tx.Undo(tx.unit)
	tx.end()
}

// end lets go of the unit, which may be a whole import, and keeps the rest of
// the memory for the next transaction.
func (tx *Txn) end() { tx.unit, tx.todo, tx.event = nil, agenda{}, commit.Event{} }
