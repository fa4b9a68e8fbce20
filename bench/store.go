package main

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/premise/premise"
)

// store is a Premise store that holds a graph.
type store struct {
	*premise.Store
	dir     string
	options premise.Options
	// imported is the nanoseconds until the import was durable and returned, and
	// filed until the history had caught up as well.
	imported, filed float64
}

func (t *trial) storeOf(w *workload) *store {
	return shared(t, w.name+" store", func(t *trial) *store { return t.newStore(t.graphOf(w), premise.Eager) })
}

func (t *trial) store() *store { return t.storeOf(t.on) }

func (t *trial) newStore(g *graph, placement premise.Placement) *store {
	s := &store{dir: t.tempDir(), options: premise.Options{Placement: placement}}
	file := must(os.Open(t.linesFile(g, g.records)))
	defer os.Remove(file.Name())
	defer file.Close()
	t.as("import", func() {
		s.open()
		t.cleanup(s.close)
		s.imported = timed(func() {
			agree("records imported", must(s.Import(t.ctx, file, premise.ImportOptions{})).Imported, len(g.records))
		})
		s.filed = s.imported + timed(func() { t.settle(s) })
	})
	return s
}

func (s *store) open() { s.Store = must(premise.Open(s.dir, &s.options)) }

// close also lets go of the store's memory.
func (s *store) close() error {
	open := s.Store
	if s.Store = nil; open == nil {
		return nil
	}
	return open.Close()
}

// settle waits for the store's background work, so that it slows no other side.
func (t *trial) settle(s *store) {
	for {
		if stats := must(s.Stats(t.ctx)); stats.ConsumedSeq >= stats.AuditSeq {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (t *trial) forget(s *store, id string) premise.Change {
	return must(s.Forget(t.ctx, id, premise.ForgetOptions{Reason: "benchmark", Confirm: true}))
}

// restore undoes a forget.
func (t *trial) restore(s *store, id string, forget premise.Change) {
	must(s.Undelete(t.ctx, id, premise.UndeleteOptions{}))
	agree("records readmitted", must(s.ReadmitOp(t.ctx, forget.OpID, premise.ReadmitOpOptions{})).Readmitted, forget.Invalidated)
}

// batch makes one change out of a write for each record.
func (t *trial) batch(s *store, records []record, write func(*premise.Store, record) error) {
	must(s.Batch(t.ctx, premise.BatchOptions{Confirm: true}, func(tx *premise.Store) (err error) {
		for i := 0; i < len(records) && err == nil; i++ {
			err = write(tx, records[i])
		}
		return err
	}))
}

// whileWriting runs work beside one busy writer, and returns the time of each put.
func (t *trial) whileWriting(s *store, work func()) (puts []float64) {
	var done atomic.Bool
	var writer errgroup.Group
	text := newProse("writer")
	writer.Go(func() (err error) {
		for err == nil && (puts == nil || !done.Load()) {
			draft := premise.Draft{Content: text.content()}
			puts = append(puts, timed(func() { _, err = s.Put(t.ctx, draft) }))
		}
		return err
	})
	defer func() {
		done.Store(true)
		check(writer.Wait())
		t.settle(s)
	}()
	work()
	return
}

func (s *store) content(id string) string {
	view, _ := s.Get(id)
	return view.Content
}

// getAll is a reader's loop. A refusal adds nothing to the sum.
func getAll(s *premise.Store) func([]string) int {
	return func(ids []string) (sum int) {
		for _, id := range ids {
			view, _ := s.Get(id)
			sum += len(view.Content)
		}
		return sum
	}
}
