package history

import (
	"fmt"
	"sort"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// copier makes the copies that a filing keeps, in buffers that it reuses.
type copier struct {
	commit  commit.Commit
	excerpt codec.Writer
	heads   headEncoder
}

func (c *copier) add(to *Filed, f *state.Filing, unit *state.Unit) error {
	born := !f.Passive && f.Head.Num != 0 && f.Head.Born() == f.Seq
	if born && f.Head.Ordinal == 1 || f.Facets.Kind.IsSet() {
		return nil
	}
	if born {
		to.Head = c.heads.encode(f.Head, f.Seq, true)
	}
	logged := &unit.Commits[sort.Search(len(unit.Commits), func(i int) bool { return unit.Commits[i].Seq > f.Seq })-1]
	if err := c.commit.Decode(logged.Entry.Commit); err != nil {
		return err
	}
	c.excerpt = c.excerpt[:0]
	c.excerpt.Bool(logged.Entry.Foreign)
	err := c.commit.AppendExcerpt(&c.excerpt, f.Seq-logged.Seq)
	to.Excerpt = c.excerpt
	return err
}

// Excerpt is [Reader.PeekCommit] from the excerpt in the filing of the event at
// seq. The result has that event's operation alone, and no place in a unit.
func (r *Reader) Excerpt(seq uint64, excerpt []byte) (*Stored, error) {
	in, stored := codec.NewReader(excerpt), &r.excerpt.stored
	stored.Commit, stored.Entry.Foreign = &r.excerpt.commit, in.Bool()
	n, err := stored.DecodeExcerpt(in.Rest())
	if err != nil {
		return nil, r.db.damaged(fmt.Errorf("the filing of seq %d: %w", seq, err))
	}
	stored.Seq = seq - n
	return stored, nil
}

// Written returns the version that a record's event wrote, as it was then and
// without its text, or nil if the filing has no copy of it.
func (r *Reader) Written(record uint32, filed *Filed) (*index.Head, error) {
	if len(filed.Head) == 0 {
		return nil, nil
	}
	return r.decodeVersion(filed.Head, record, filed.Num)
}
