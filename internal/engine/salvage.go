package engine

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/premise/premise/internal/archive"
	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/wal"
)

// Salvaging says what to salvage.
type Salvaging struct {
	Damaged string
	// Archive is a folder that may have commits that the store has lost, or "".
	Archive  string
	Actor    commit.Actor
	Progress func(seq uint64)
}

// Salvaged is what a salvage kept and lost.
type Salvaged struct {
	Origin string
	// Seq is the last event that was kept, and Whole says that there was no later one.
	Seq   uint64
	Whole bool
	// LostChanges is how many atomic changes are known to have followed.
	LostChanges uint64
	LostTexts   int
	// Textless records are stale for want of their content, and Changed ones
	// because a lost change is known to have been about them.
	Textless, Changed []string
	// Held counts the records that the call HeldBy made stale only to be safe.
	Held          int
	HeldBy        commit.EventID
	RevokedTokens int
}

// HopelessError reports a directory from which no store can be made.
type HopelessError struct{ Err error }

func (e *HopelessError) Error() string { return e.Err.Error() }

// Salvage makes an empty directory the engine of a damaged one, as far as its
// log can be pieced together, and leaves it closed. It only reads the damaged one.
func Salvage(ctx context.Context, config Config, from Salvaging) (Salvaged, error) {
	release, err := dirlock.Share(from.Damaged)
	if err != nil {
		return Salvaged{}, err
	}
	defer release() //nolint:errcheck // nothing was written
	old, err := readIdentity(filepath.Join(from.Damaged, IdentityFile))
	if _, damaged := errors.AsType[*history.DamageError](err); damaged {
		err = &HopelessError{fmt.Errorf("without its keys, no scope, subject or effect could be told again: %w", err)}
	}
	if err != nil {
		return Salvaged{}, err
	}
	s := &salvager{from: from, old: old, archived: map[uint64]commit.Hash{}, lacking: map[state.Topic]int{}}
	s.log = wal.Gather(filepath.Join(from.Damaged, LogDir), filepath.Join(from.Damaged, WitnessFile))
	if s.stored, err = history.Gather(ctx, filepath.Join(from.Damaged, HistoryDir)); err == nil && from.Archive != "" {
		err = s.addArchive(ctx)
	}
	if err == nil {
		err = rebuild(ctx, config, old.Origin, old.TokenKey, func(e *Engine) error { return s.run(ctx, e) })
	}
	return s.Salvaged, err
}

// salvager replays a log from whichever source still has each of its units. The
// nth unit is record n of the write-ahead log.
type salvager struct {
	Salvaged
	from     Salvaging
	old      Identity
	log      *wal.Remains
	stored   *history.Remains
	archived map[uint64]commit.Hash // the log's hash wherever the archive signed it
	reach    uint64                 // the last seq that the archive knows of
	lacking  map[state.Topic]int    // texts that were not found
}

func (s *salvager) publicKey() ed25519.PublicKey {
	return s.old.SigningKey.Public().(ed25519.PublicKey)
}

// addArchive fills in the commits that the store lacks. The store's own come
// first, since one that was rolled back has another log than its archive.
func (s *salvager) addArchive(ctx context.Context) (err error) {
	set := archive.SetOf(s.from.Archive, s.old.Origin, s.publicKey())
	if last, err := set.Last(); err != nil || last == nil {
		return &archive.Error{Path: string(set), Err: cmp.Or(err, errors.New("it holds no commits"))}
	}
	s.reach, err = set.Gather(func(block *archive.Block) error {
		if !block.End.Key.Equal(s.publicKey()) {
			return &archive.Error{Path: string(set), Err: errors.New("it is signed by another key than the store's")}
		}
		seq := block.After
		for _, item := range block.Items {
			c, err := commit.Decode(item.Commit)
			if err != nil {
				return &archive.Error{Path: string(set), Err: err}
			}
			if _, kept := s.stored.Commits[seq+1]; !kept {
				archive.ToggleKey(&item.Entry, s.old.TokenKey)
				s.stored.Commits[seq+1] = item
			}
			seq += c.Events
		}
		s.archived[seq] = block.End.LogHash
		return ctx.Err()
	})
	return err
}

func (s *salvager) run(ctx context.Context, e *Engine) error {
	var position wal.Position
	sealer, sealed := newSealer(s.old.SigningKey), false
	for {
		unit, err := sealer.replay(e.State, s.log.Records[position+1])
		fromLog := err == nil
		if !fromLog {
			if unit = s.replayStored(e.State); unit == nil {
				break
			}
		}
		position, sealed = position+1, fromLog
		delete(s.log.Records, position)
		for _, logged := range unit.Commits {
			delete(s.stored.Commits, logged.Seq)
		}
		s.noteLacks(e.State, unit)
		if err := cmp.Or(ctx.Err(), e.refill(unit, s.from.Progress)); err != nil {
			return err
		}
	}
	end := e.State.Progress
	archived, found := s.archived[end.Seq]
	vouched := position == 0 || sealed || found && archived == end.LogHash ||
		s.stored.Signed(s.publicKey(), history.Applied{Position: position, Progress: end})
	s.Origin, s.Seq = s.old.Origin, end.Seq
	s.Whole = vouched && len(s.stored.Commits) == 0 && end.Seq >= s.reach && s.log.EndsAt(position)
	s.LostChanges = uint64(max(s.log.Reach, position) - position)
	if tip, wrote := e.State.Streams.Get(end.Tip); wrote && tip.Origin != s.Origin {
		return &HopelessError{fmt.Errorf("its identity is that of %s, and its history that of %s", s.Origin, tip.Origin)}
	}
	if position == 0 && !s.Whole {
		return &HopelessError{errors.New("part of its first change is lost, which only an archive can supply, and every other rests on that")}
	}
	return s.secure(ctx, e)
}

// replayStored applies the next unit from the history or the archive, or returns nil.
func (s *salvager) replayStored(into *state.State) *state.Unit {
	var entries []commit.Entry
	var item bundle.Item
	for seq := into.Progress.Seq + 1; !item.EndsUnit; {
		item = s.stored.Commits[seq]
		c, ops, err := item.Open()
		if err != nil {
			return nil
		}
		item.Texts = make([][]byte, len(ops))
		for i := range ops {
			if item.Withheld>>i&1 == 0 {
				item.Texts[i] = s.stored.Texts[ops[i].TextHash]
			}
		}
		entries, seq = append(entries, item.Entry), seq+c.Events
	}
	unit, _ := into.ReplayEntries(item.Time, entries) // one that does not fit is as good as lost
	return unit
}

// noteLacks counts the texts that a unit should have had, until an erasure explains them.
func (s *salvager) noteLacks(st *state.State, unit *state.Unit) {
	for _, logged := range unit.Commits {
		for i, op := range opsOf(logged.Entry) {
			if op.HasText() && logged.Entry.Text(i) == nil && logged.Entry.Withheld>>i&1 == 0 {
				s.lacking[history.TopicOf(st.Graph, &op)]++
			}
		}
	}
	for _, topic := range unit.Erased {
		delete(s.lacking, topic)
	}
}

// opsOf returns no operations for an entry that cannot be decoded.
func opsOf(entry commit.Entry) []commit.Op {
	entry.Texts = nil
	_, ops, _ := entry.Open()
	return ops
}

// stranded lists the ids that the commits after a hole in the log are about.
func (s *salvager) stranded() []string {
	ids := map[string]bool{}
	add := func(entries ...commit.Entry) {
		for _, entry := range entries {
			for _, op := range opsOf(entry) {
				if op.Kind.NamesRecord() && op.Kind != commit.AddProperty && op.Kind != commit.RemoveProperty {
					ids[op.ID] = true
				}
			}
		}
	}
	for _, item := range s.stored.Commits {
		add(item.Entry)
	}
	for _, record := range s.log.Records {
		body, _ := splitRecord(record)
		_, entries, _ := state.DecodeRecord(body)
		add(entries...)
	}
	return slices.Sorted(maps.Keys(ids))
}

const (
	textlessReason = "its text was lost when the store was damaged; readmit it with its content"
	changedReason  = "the store was damaged, and lost a change to it, which may have been a forget; an operator must check before it is readmitted"
	heldReason     = "the store was damaged, and lost changes that may have retracted it; an operator must check before it is readmitted"
)

// secure stops the store from serving what a lost change might have taken back.
// The records that are only suspect get a call of their own, so that one
// readmit can bring back them and no others.
func (s *salvager) secure(ctx context.Context, e *Engine) error {
	for _, texts := range s.lacking {
		s.LostTexts += texts
	}
	err := e.Write(ctx, s.from.Actor, func(tx *state.Txn) error {
		s.Changed = slices.DeleteFunc(s.stranded(), func(id string) bool {
			head := tx.Graph.Find(id)
			return head == nil || !tx.Graph.Alive(head.Num)
		})
		for head := range tx.Living() {
			if _, changed := slices.BinarySearch(s.Changed, head.ID()); head.Content() == "" && !changed {
				s.Textless = append(s.Textless, head.ID())
			}
		}
		err := cmp.Or(invalidateAll(tx, s.Changed, changedReason), invalidateAll(tx, s.Textless, textlessReason))
		if err == nil && !s.Whole {
			err = s.revokeTokens(tx)
		}
		return cmp.Or(err, logRestore(tx, !s.Whole, "salvaged from a damaged store"))
	})
	if err != nil || s.Whole {
		return err
	}
	return e.Write(ctx, s.from.Actor, func(tx *state.Txn) error {
		for head := range tx.Living() {
			if err := tx.InvalidateRestored(head.Num, heldReason); err != nil {
				return err
			}
		}
		s.Held, s.HeldBy = tx.Invalidated, tx.Call()
		return nil
	})
}

func invalidateAll(tx *state.Txn, ids []string, reason string) error {
	for _, id := range ids {
		if err := tx.InvalidateRestored(tx.Graph.Find(id).Num, reason); err != nil {
			return err
		}
	}
	return nil
}

func (s *salvager) revokeTokens(tx *state.Txn) error {
	tokens := maps.Collect(tx.Registry.Tokens())
	for _, id := range slices.Sorted(maps.Keys(tokens)) {
		if token := tokens[id]; token.RevokedSeq == 0 {
			s.RevokedTokens++
			if err := tx.Emit(&commit.Op{Kind: commit.RevokeToken, ID: id, Scope: token.ScopeToken}); err != nil {
				return err
			}
		}
	}
	return nil
}
