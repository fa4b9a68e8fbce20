package audit

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// Moment is a point between two atomic changes, with the store's time there.
type Moment struct {
	Seq  uint64
	Time int64
}

// MomentAfter returns the end of the change that holds seq, which must exist or be 0.
func (r *Reader) MomentAfter(seq uint64) (Moment, error) {
	if seq == 0 {
		return Moment{}, nil
	}
	if seq != r.momentOf {
		stored, err := r.PeekCommit(seq)
		if err != nil {
			return Moment{}, err
		}
		r.moment, r.momentOf = Moment{stored.UnitEnd, stored.UnitTime}, seq
	}
	return r.moment, nil
}

// untouched reports whether nothing has happened to a record since this engine
// wrote its current version. That is so of most, and spares reading their past.
func (r *Reader) untouched(head *index.Head) bool {
	return r.AllLocal() && head.Death() == nil && head.Since == head.Born() && head.Since <= r.Last()
}

// ValidEverSince reports whether a record is known at a glance to have been as
// it is now, and valid, since a seq or since a time. The other is zero.
func (r *Reader) ValidEverSince(head *index.Head, seq uint64, time int64) bool {
	if head.Death() != nil || head.Details().Expires != 0 {
		return false
	}
	// A version's stamp is no earlier than its commit.
	return head.Since <= seq && seq <= r.Last() || head.Stamp <= time && r.untouched(head)
}

// Standing is a record's logged state and current version after an event.
type Standing struct {
	Seq   uint64
	State index.State
	Num   uint32 // 0 if it had no version
	// version and text are the event's, if they were read along with it.
	version *index.Head
	text    *commit.Text
}

// StandingAt returns a record's standing at seq. It is zero before the first.
func (r *Reader) StandingAt(record uint32, seq uint64) (standing Standing, err error) {
	var decodeErr error
	err = r.FilingsBack(state.Topic{Record: record}, seq, func(filed history.Filed) bool {
		if !filed.Passive {
			standing, decodeErr = r.standingAfter(record, &filed)
		}
		return filed.Passive
	})
	return standing, cmp.Or(err, decodeErr)
}

func (r *Reader) standingAfter(record uint32, filed *history.Filed) (s Standing, err error) {
	s = Standing{Seq: filed.Seq, State: filed.State, Num: filed.Num}
	if len(filed.Text) > 0 && !r.Head(record).Notes().HasErasure() {
		if s.text, err = commit.DecodeText(filed.Text); err != nil {
			return s, r.Damaged(err)
		}
	}
	s.version, err = r.Written(record, filed)
	return s, err
}

// Standings returns the standings in which a record had a version, from a seq
// back, until there are limit of them or their texts pass a size.
func (r *Reader) Standings(record uint32, from uint64, limit, size int) (standings []Standing, more bool, err error) {
	err = r.FilingsBack(state.Topic{Record: record}, from, func(filed history.Filed) bool {
		if filed.Passive || filed.Num == 0 {
			return true
		}
		if more = len(standings) == limit || size < 0; !more {
			standings, size = append(standings, Standing{Seq: filed.Seq, State: filed.State, Num: filed.Num}), size-len(filed.Text)
		}
		return !more
	})
	return standings, more, err
}

// Recall returns a record's head as it was at seq, or nil if it had no version
// then. now is its head now. Use [Reader.Content] for its content.
func (r *Reader) Recall(now *index.Head, seq uint64) (*index.Head, error) {
	if now.Since <= seq {
		if now.Num == 0 {
			return nil, nil
		}
		return now, nil
	}
	standing, err := r.StandingAt(now.Record, seq)
	if err != nil {
		return nil, err
	}
	return r.Replay(now).To(standing)
}

// Content returns the content of a version, or "" if that is erased.
func (r *Reader) Content(head *index.Head) (string, error) {
	if head.Content() != "" && !r.erased(head.Record, head.Realm()) {
		return head.Content(), nil
	}
	text, err := r.TextAt(head.Record, head.Realm(), head.Born())
	if text == nil {
		return "", err
	}
	return text.Content, nil
}

// Replay goes forward through a record's past.
type Replay struct {
	reader *Reader
	now    *index.Head
	notes  index.Notes
	seq    uint64 // up to which notes has followed the record's events
}

// Replay starts before a record's first event. now is its head now.
func (r *Reader) Replay(now *index.Head) *Replay { return &Replay{reader: r, now: now} }

// To returns the record's head in a standing that is no earlier than the last,
// or nil if it had no version.
func (p *Replay) To(standing Standing) (_ *index.Head, err error) {
	if standing.Num == 0 {
		return nil, nil
	}
	r, version := p.reader, standing.version
	if version == nil {
		if version, err = r.Version(r.graph, standing.Num); err != nil {
			return nil, err
		}
	}
	// A record never loses the trace of a property, so most need no events read.
	marked := standing.State < index.Stale
	if marked || len(p.now.Notes().Properties) > 0 {
		if err := p.follow(standing.Seq); err != nil {
			return nil, err
		}
	}
	head, extra := version.Clone(), *version.Details()
	head.Extra, extra.Notes = &extra, nil
	if marked || p.notes.Properties != nil {
		extra.Notes = new(p.notes)
	}
	if marked {
		r.state.Rejudge(head)
	}
	return head, p.restoreText(head, standing)
}

// restoreText gives a head that is being built the text that it was written with.
func (p *Replay) restoreText(head *index.Head, standing Standing) (err error) {
	if head.Num == p.now.Num && head.Content() != "" {
		return nil
	}
	text := standing.text
	if text == nil || standing.Seq != head.Born() {
		if text, err = p.reader.TextAt(head.Record, head.Realm(), head.Born()); err != nil {
			return err
		}
	}
	if text == nil {
		text = new(commit.Text)
	}
	cites := make([]uint32, head.CiteCount())
	for i := range cites {
		cites[i] = head.Cite(i)
	}
	head.Pack(text.Content, cites)
	if traits := *head.Traits; traits.Scope != text.Scope {
		traits.Scope = text.Scope
		head.Traits = index.Intern(traits)
	}
	if lineage := *head.Lineage(); lineage.Signature != nil || text.Signature != nil {
		lineage.Signature = text.Signature
		head.Extra.Lineage = new(lineage)
	}
	head.Extra.Subject = text.Subject
	return nil
}

// follow folds the record's events up to seq into the notes.
func (p *Replay) follow(seq uint64) error {
	const batch = 64
	r := p.reader
	for filings := make([]history.Filed, 0, 4); p.seq < seq; filings = filings[:0] {
		err := r.Filings(state.Topic{Record: p.now.Record}, p.seq+1, func(filed history.Filed) bool {
			if filed.Seq <= seq && !filed.Passive {
				filed.Text = bytes.Clone(filed.Text)
				filings = append(filings, filed)
			}
			return filed.Seq < seq && len(filings) < batch
		})
		if p.seq = seq; len(filings) == batch {
			p.seq = filings[batch-1].Seq
		}
		for i := 0; err == nil && i < len(filings); i++ {
			err = p.fold(filings[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Replay) fold(filed history.Filed) error {
	e, err := p.reader.Event(filed.Seq)
	if err != nil || e.Op.Kind.IsSet() {
		return err
	}
	event, op := e.Event, *e.Op
	erased := p.now.Notes().Erased(op.Realm())
	if event.Op = &op; len(filed.Text) > 0 && !erased {
		if op.Text, err = commit.DecodeText(filed.Text); err != nil {
			return p.reader.Damaged(err)
		}
	}
	if op.Kind == commit.Admit && op.Mark != (commit.EventID{}) {
		return p.foldLateNote(&op)
	}
	if op.Kind == commit.Admit && op.Text != nil { // it brings the text of an earlier operation
		writer, err := p.reader.Writer(p.now.Record, op.Ref)
		if writer == nil {
			return err
		}
		text := op.Text
		op = *writer
		op.Text = text
	}
	if p.reader.state.Recollect(&p.notes, &event); erased {
		p.notes.Properties = slices.DeleteFunc(slices.Clone(p.notes.Properties), func(p index.Property) bool { return p.Realm == op.Realm() })
	}
	return nil
}

func (p *Replay) foldLateNote(admission *commit.Op) error {
	seq, err := p.reader.SeqOf(admission.Mark)
	if err != nil {
		return err
	}
	e, err := p.reader.Event(seq)
	if err != nil {
		return err
	}
	op := *e.Op
	op.Text = admission.Text
	state.AddLateText(&p.notes, e.ID, &op)
	return nil
}

// FirstToExpire returns the version in head's closure whose own expiry is the
// earliest. head must have one.
func (r *Reader) FirstToExpire(head *index.Head) (*index.Head, error) {
	for i := 0; head.Details().ExpiresAt != head.Details().Expires && i < head.CiteCount(); i++ {
		premise, err := r.Version(r.graph, head.Cite(i))
		if err != nil {
			return nil, err
		}
		if premise.Details().Expires == head.Details().Expires {
			head, i = premise, -1
		}
	}
	return head, nil
}

// NewerThan reports whether the engine first heard of a record after seq, and so
// of every record with a higher number too.
func (r *Reader) NewerThan(record uint32, seq uint64) (newer bool, err error) {
	err = r.Filings(state.Topic{Record: record}, 0, func(filed history.Filed) bool {
		newer = filed.Seq > seq
		return false
	})
	return newer, err
}
