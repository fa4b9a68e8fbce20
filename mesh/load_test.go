package mesh_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// plainText is in every content, key, target and receipt of the load.
const plainText = "legible-words"

// load writes to every engine, has them race for the same keys, and remembers
// what they acknowledged.
type load struct {
	stop    func()
	workers sync.WaitGroup

	mu      sync.Mutex
	serial  int
	written map[string]string // content by id
	dead    map[string]bool   // by id
	runs    map[int]int       // by key
	// refused counts the races that were lost.
	refused  int
	progress map[*node]int
}

func newLoad() *load {
	return &load{written: map[string]string{}, dead: map[string]bool{}, runs: map[int]int{}, progress: map[*node]int{}}
}

func (l *load) locked(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *load) start(t *testing.T, nodes []*node) {
	ctx, cancel := context.WithCancel(t.Context())
	l.stop = func() {
		cancel()
		l.workers.Wait()
	}
	t.Cleanup(l.stop)
	for _, n := range nodes {
		for _, work := range []func(*node){l.write, l.race} {
			l.workers.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(60 * time.Millisecond) {
					work(n)
				}
			})
		}
	}
}

// write puts a fact and a lesson, and forgets every third fact. It also fights
// the other engines over one record.
func (l *load) write(n *node) {
	var serial int
	l.locked(func() { l.serial++; serial = l.serial })
	fact, lesson := fmt.Sprint("fact ", serial), fmt.Sprint("lesson ", serial)
	for _, draft := range []premise.Draft{{ID: fact}, {ID: lesson, Cites: []string{fact}}} {
		draft.Content = plainText + " of " + draft.ID
		if _, err := ask(n, serve.Put, draft); err != nil {
			return
		}
		l.locked(func() { l.written[draft.ID] = draft.Content })
	}
	_, _ = ask(n, serve.Put, premise.Draft{Subject: "contested", Content: plainText + fact}) // only agreement is checked
	if serial%3 == 0 {
		l.locked(func() { l.written[fact], l.written[lesson] = "", "" }) // either way, if the reply is lost
		if _, err := ask(n, serve.Forget, serve.ForgetRequest{ID: fact, ForgetOptions: premise.ForgetOptions{Reason: "over"}}); err != nil {
			return
		}
		l.locked(func() { l.dead[fact], l.dead[lesson] = true, true })
	}
	l.locked(func() { l.progress[n]++ })
}

// race tries the key of the moment, as the other engines do.
func (l *load) race(n *node) {
	var key int
	l.locked(func() { key = l.serial / 6 })
	_, _ = l.try(n, key) // refusals are expected
}

func (l *load) try(n *node, key int) (premise.BeginStatus, error) {
	opened, err := ask(n, serve.SessionOpen, premise.SessionOptions{})
	if err != nil {
		return "", err
	}
	name := fmt.Sprint(plainText, key)
	begun, err := ask(n, serve.EffectBegin, serve.EffectBeginRequest{
		Session: opened.Session, Key: name, Target: name, Environment: "test", PayloadHash: "same", LeaseMS: serve.MillisOf(time.Hour),
	})
	if begun.Status != premise.StatusRun {
		l.locked(func() { l.refused++ })
		return begun.Status, err
	}
	l.locked(func() { l.runs[key]++ })
	_, err = ask(n, serve.EffectFinish, serve.EffectFinishRequest{OpID: begun.OpID, Attempt: begun.Attempt, State: premise.FullyCommitted, Receipt: &name})
	return begun.Status, err
}

// awaitWrites returns once each of some engines has acknowledged several more writes.
func (l *load) awaitWrites(t *testing.T, nodes ...*node) {
	t.Helper()
	l.locked(func() { clear(l.progress) })
	for _, n := range nodes {
		eventually(t, n.name+" takes writes", func() (err error) {
			l.locked(func() { err = unless(l.progress[n] >= 3, "only %d", l.progress[n]) })
			return err
		})
	}
}

// awaitRun returns once one more key has run.
func (l *load) awaitRun(t *testing.T) {
	t.Helper()
	var before int
	l.locked(func() { before = len(l.runs) })
	eventually(t, "a key runs", func() (err error) {
		l.locked(func() { err = unless(len(l.runs) > before, "none has") })
		return err
	})
}

// audit checks all that was acknowledged against what the engines agree on.
func (l *load) audit(t *testing.T, agreed picture) {
	t.Helper()
	for id, content := range l.written {
		got := agreed["record "+id]
		if got == "" || !strings.HasSuffix(got, content) || strings.HasPrefix(got, string(premise.Valid)) && l.dead[id] {
			t.Errorf("%s is %q; its content was %q, and its death acknowledged: %t", id, got, content, l.dead[id])
		}
	}
	for key, count := range l.runs {
		if count != 1 {
			t.Errorf("key %d ran %d times", key, count)
		}
	}
	t.Logf("so far %d records, %d keys run and %d attempts refused", len(l.written), len(l.runs), l.refused)
}
