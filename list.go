package premise

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/catalog"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
)

// ListOptions select records. Each that is set narrows the list.
type ListOptions struct {
	Lane string `json:"lane,omitzero"`
	// State is Valid by default, or Stale if OpID is set.
	State    State  `json:"state,omitzero"`
	Property string `json:"property,omitzero"`
	Group    string `json:"group,omitzero"`
	// OpID selects the records whose version died of that operation.
	OpID string `json:"op_id,omitzero"`
	AsOf Moment `json:"as_of,omitzero"`
	// Limit is 100 by default. Cursor is the Next of the page before.
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

// RecordPage is part of a list. Next is set while more remain.
type RecordPage struct {
	Records []Record `json:"records"`
	Next    string   `json:"next,omitzero"`
}

// listCursor is where a list goes on. It carries the operation, so that the
// cursor in a [Change] needs nothing beside it.
type listCursor struct {
	opID  string
	after uint32
}

func (c listCursor) String() string {
	return strings.TrimPrefix(c.opID+":"+formatCursor(c.after), ":")
}

func (v sight) parseListCursor(text string) (listCursor, error) {
	opID, position, hasOp := strings.Cut(text, ":")
	if !hasOp {
		opID, position = "", text
	} else if _, err := v.operation(opID); err != nil {
		return listCursor{}, badCursor(text)
	}
	after, err := parseCursor(position)
	if err != nil {
		return listCursor{}, badCursor(text)
	}
	return listCursor{opID, uint32(min(after, math.MaxUint32-1))}, nil
}

func parseState(state State) (index.State, error) {
	names := make([]string, index.Absent)
	for s := range index.Absent {
		if names[s] = s.String(); strings.EqualFold(names[s], string(state)) {
			return s, nil
		}
	}
	return 0, refuse(ErrInvalid, "state %.80q is unknown; use one of %s", state, strings.Join(names, ", ")).field("state")
}

// listing is a list request that has been checked.
type listing struct {
	lane       string
	state      index.State
	properties []catalog.Property
	op         commit.EventID
	cursor     listCursor
	limit      int
}

func (v sight) parseListing(opts ListOptions) (l listing, err error) {
	if l.cursor, err = v.parseListCursor(opts.Cursor); err != nil {
		return l, err
	}
	byDefault := Valid
	if l.cursor.opID = cmp.Or(opts.OpID, l.cursor.opID); l.cursor.opID != "" {
		if l.op, err = v.operation(l.cursor.opID); err != nil {
			return l, err
		}
		byDefault = Stale
	}
	if opts.Property != "" {
		if err := checkProperty("property", opts.Property); err != nil {
			return l, err
		}
		l.properties = append(l.properties, catalog.Property{Facet: commit.Labelled, Value: opts.Property})
	}
	if opts.Group != "" {
		l.properties = append(l.properties, catalog.Property{Facet: commit.Group, Value: opts.Group})
	}
	var laneErr, stateErr error
	l.lane, laneErr = v.laneFilter(opts.Lane)
	l.state, stateErr = parseState(cmp.Or(opts.State, byDefault))
	l.limit, err = pageSize(opts.Limit, defaultPage)
	return l, cmp.Or(laneErr, stateErr, err)
}

func (l *listing) scan(access *policy.Access) catalog.Scan {
	scan := catalog.Scan{Access: access, State: l.state, Lane: l.lane, Properties: l.properties, After: l.cursor.after}
	if l.cursor.opID != "" {
		scan.Op = &l.op
	}
	return scan
}

func (l *listing) selects(head *index.Head) bool {
	lacks := func(p catalog.Property) bool { return !slices.Contains(head.Properties(p.Facet), p.Value) }
	return (l.lane == "" || head.Lane() == l.lane) && (l.cursor.opID == "" || diedOf(head, l.op)) && !slices.ContainsFunc(l.properties, lacks)
}

// List returns records in the order they were first written. Deleted, revoked
// and erased ones come without their content.
func (s *Store) List(ctx context.Context, opts ListOptions) (page RecordPage, err error) {
	if !opts.AsOf.IsZero() {
		return s.listThen(ctx, opts)
	}
	err = s.read(ctx, func(v sight) error {
		l, err := v.parseListing(opts)
		if err != nil {
			return err
		}
		if l.state == index.Valid {
			page, err = v.list(&l)
			return err
		}
		return v.withReader(func() (err error) {
			page, err = v.list(&l)
			return err
		})
	})
	return page, err
}

func (v *sight) list(l *listing) (RecordPage, error) {
	page := l.newPage()
	for head := range v.catalog.Heads(l.scan(v.access)) {
		if !sees(v.access, head) || !l.selects(head) || v.stateOf(head) != l.state {
			continue
		}
		if page.closeIfFull() {
			break
		}
		record, err := v.describeRecord(head, l.state)
		if err != nil {
			return RecordPage{}, err
		}
		page.add(head, record)
	}
	return page.RecordPage, nil
}

// filling is a page on its way to being full.
type filling struct {
	RecordPage
	limit, size int
	last        listCursor
}

func (l *listing) newPage() filling {
	return filling{RecordPage: RecordPage{Records: []Record{}}, limit: l.limit, last: l.cursor}
}

// closeIfFull is called once there is known to be another record.
func (f *filling) closeIfFull() bool {
	if len(f.Records) == f.limit || f.size > pageBytes {
		f.Next = f.last.String()
	}
	return f.Next != ""
}

func (f *filling) add(head *index.Head, record Record) {
	f.Records, f.size, f.last.after = append(f.Records, record), f.size+len(record.Content), head.Record
}
