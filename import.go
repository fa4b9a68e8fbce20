package premise

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/importfile"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// ImportOptions adjust [Store.Import].
type ImportOptions struct {
	// IgnoreFields names fields to drop. Any other unknown field is refused.
	IgnoreFields []string `json:"ignore_fields,omitzero"`
	Confirm      bool     `json:"confirm,omitzero"`
	DryRun       bool     `json:"dry_run,omitzero"`
	// Progress is called now and then. It must not call the store, or block.
	Progress func(Progress) `json:"-"`
}

// Progress is how far an import, an export or a restore has got.
type Progress struct {
	// Stage is reading, admitting, merging, committing, exporting or restoring.
	Stage string `json:"stage"`
	Done  int    `json:"done"`
	// Total is 0 while it is not known.
	Total int `json:"total"`
}

// ImportSummary is what an import did.
type ImportSummary struct {
	OpID     string `json:"op_id,omitzero"`
	Imported int    `json:"imported"`
	// Skipped counts the lines whose id once had that content, or was erased.
	Skipped      int      `json:"skipped"`
	Invalidated  int      `json:"invalidated"`
	CreatedLanes []string `json:"created_lanes,omitempty"`
	DryRun       bool     `json:"dry_run,omitzero"`
	// Bundle is set if the file was one. Imported then counts versions, and
	// Skipped the commits that were here already.
	Bundle *MergedBundle `json:"bundle,omitzero"`
}

const progressEvery = 8192

// Import puts all the records in a file, or none: JSON Lines or a JSON array of
// drafts, or a memory file of the MCP reference server, gzipped or not.
// Premises may come after what cites them, and lanes are created as named.
// Importing a file again changes nothing and resurrects nothing. An error names
// its line.
//
// A bundle from [Store.Export] is merged: its commits keep their origin, and
// nothing that was forgotten or erased on either side comes back.
func (s *Store) Import(ctx context.Context, r io.Reader, opts ImportOptions) (ImportSummary, error) {
	access, err := s.access()
	if err != nil {
		return ImportSummary{}, err
	}
	if err := (sight{Store: s, access: access}).require(policy.Import); err != nil {
		return ImportSummary{}, err
	}
	if s.batch != nil {
		return ImportSummary{}, refuse(ErrInvalid, "an import is all or nothing by itself, and cannot be part of a batch")
	}
	if opts.Progress == nil {
		opts.Progress = func(Progress) {}
	}
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(len(bundle.Magic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return ImportSummary{}, AsError(err)
	case bundle.Starts(start):
		return s.importBundle(ctx, buffered, access, opts)
	default:
		return s.importRecords(ctx, buffered, opts)
	}
}

func (s *Store) importRecords(ctx context.Context, r io.Reader, opts ImportOptions) (ImportSummary, error) {
	file, err := importfile.Read(r, importfile.Options{
		IgnoreFields: opts.IgnoreFields, MaxLine: MaxRequest,
		Progress: func(lines int) { opts.Progress(Progress{"reading", lines, 0}) },
	})
	if err != nil {
		return ImportSummary{}, fileError(err)
	}
	if err := s.engine.CatchUp(); err != nil { // so that the history has every past content
		return ImportSummary{}, AsError(err)
	}
	im := importer{store: s}
	change, err := s.write(ctx, guard{opts.Confirm, opts.DryRun}, func(c *call) error {
		im.call = c
		if err := im.createLanes(file); err != nil {
			return err
		}
		c.tx.Reserve(file.Len())
		return c.withReader(func() error { return im.admitAll(ctx, file, opts.Progress) })
	})
	if err != nil {
		return ImportSummary{}, err
	}
	im.summary.OpID, im.summary.Invalidated, im.summary.DryRun = change.OpID, change.Invalidated, change.DryRun
	return im.summary, nil
}

func fileError(err error) error {
	fault, ok := errors.AsType[*importfile.Error](err)
	if !ok {
		return AsError(err)
	}
	code := ErrInvalid
	if fault.TooLarge {
		code = ErrTooLarge
	}
	return atLine(fault.Line, refuse(code, "%s", fault.Message).field(fault.Field))
}

func atLine(line int, err error) error {
	if err == nil {
		return nil
	}
	located := *AsError(err)
	located.Line, located.Message = line, fmt.Sprintf("line %d: %s", line, located.Message)
	return &located
}

// importer puts the lines of one file.
type importer struct {
	*call
	store   *Store // the caller, before any line's scope
	summary ImportSummary
}

func (im *importer) createLanes(file *importfile.File) error {
	current := im.access.Policy
	for put := range file.Puts() {
		name, exists := current.Lane(put.Lane)
		if exists || name == "" {
			continue
		}
		if err := cmp.Or(checkLaneName(name), checkCount("lanes", len(current.Lanes)+1, MaxLanes)); err != nil {
			return atLine(put.Line, err)
		}
		name = strings.Clone(name)
		current = current.WithLane(name, policy.Lane{})
		im.summary.CreatedLanes = append(im.summary.CreatedLanes, name)
	}
	if im.summary.CreatedLanes == nil {
		return nil
	}
	op, err := current.Op("an import created lanes")
	if err == nil {
		err = im.tx.Emit(op)
	}
	return cmp.Or(err, im.actAs(im.store))
}

func checkLaneName(name string) error {
	if name == policy.AllLanes || name != strings.TrimSpace(name) {
		return refuse(ErrInvalid, "lane %.80q cannot be created; use a name without spaces around it", name).field("lane")
	}
	return requireName("lane", name)
}

// actAs makes the call go on through another handle.
func (im *importer) actAs(handle *Store) (err error) {
	im.Store = handle
	im.access, err = handle.accessUnder(im.tx.Registry.Current())
	return err
}

func (im *importer) admitAll(ctx context.Context, file *importfile.File, progress func(Progress)) error {
	for put := range file.Puts() {
		if put.ID == "" {
			put.ID = im.derivedID(put)
		}
	}
	exists := func(name string) bool {
		head, _ := im.named(name)
		return head != nil && head.Num != 0
	}
	done, total := 0, file.Len()
	err := file.InOrder(exists, im.graph.Warm, func(put *importfile.Put) error {
		if done++; done%progressEvery == 0 {
			if progress(Progress{"admitting", done, total}); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		return atLine(put.Line, im.admit(put))
	})
	if stuck, ok := errors.AsType[*importfile.StuckError](err); ok {
		if stuck.Cycle == nil {
			return atLine(stuck.Line, missingPremise(stuck.Missing))
		}
		return atLine(stuck.Line, refuse(ErrCycle, "%s; remove one of these citations", stuck).about(stuck.Cycle[0]).field("cites"))
	}
	progress(Progress{"committing", done, total})
	return cmp.Or(err, im.actAs(im.store))
}

// derivedID gives a line the same id each time it is imported here. The hash is
// keyed, so the id says nothing of the text once that is erased.
func (im *importer) derivedID(put *importfile.Put) string {
	fields := []string{
		"import", policy.LaneName(cmp.Or(put.Lane, policy.DefaultLane)), cmp.Or(string(put.Scope), im.store.caller.Scope),
		put.Subject, put.Content, put.Authority, put.Source, strconv.FormatInt(nanos(put.ExpiresAt), 10),
		strconv.Itoa(len(put.Cites)), strconv.Itoa(len(put.Adjusts)),
	}
	token := im.tx.Tokens.Token(slices.Concat[[]string](fields, put.Cites, put.Adjusts, put.Properties)...)
	return mintedPrefix + hex.EncodeToString(token[:12])
}

func (im *importer) admit(put *importfile.Put) error {
	if scope := cmp.Or(string(put.Scope), im.store.caller.Scope); scope != im.caller.Scope {
		handle := im.store
		if scope != "" {
			handle = handle.Scope(scope)
		}
		if err := im.actAs(handle); err != nil {
			return err
		}
	}
	if head := im.graph.Find(put.ID); head != nil && head.Num != 0 && sees(im.access, head) {
		skip, err := im.onceHad(head, put.Content)
		if err == nil && !skip {
			taken := AsError(im.idTaken(head))
			taken.Ref, err = "", taken // an earlier line's is rolled back, and will name another version
		}
		im.summary.Skipped++
		return err
	}
	im.summary.Imported++
	_, err := im.put(&Draft{
		ID: put.ID, Lane: put.Lane, Content: put.Content, Cites: put.Cites, Subject: put.Subject, ExpiresAt: put.ExpiresAt,
		Authority: put.Authority, Properties: Properties(put.Properties), Adjusts: put.Adjusts, Source: put.Source,
		Signature: (*Signature)(put.Signature), Latest: put.Latest,
	})
	return err
}

// onceHad reports whether any version of a record had some content, or may
// have before it was erased.
func (im *importer) onceHad(head *index.Head, content string) (had bool, err error) {
	current, err := im.contentOf(head)
	if had = current == content || state.IsErased(head); had || err != nil || !head.Rewritten() {
		return had, err
	}
	var num uint32
	err = im.reader.Filings(state.Topic{Record: head.Record}, 0, func(filed history.Filed) bool {
		if !filed.Passive && filed.Num != num { // a new version
			num = filed.Num
			text, err := commit.DecodeText(filed.Text)
			had = err == nil && text.Content == content
		}
		return !had
	})
	return had, err
}
