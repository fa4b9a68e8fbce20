// Package closure decides validity at read time, from forward citations and
// root causes alone. It never consults the reverse index or the marks that
// cascades leave, so it is right even when they are not. It does no I/O.
//
// It is a part of the engine, and its API may change in any release. Programs
// use package premise.
package closure

import (
	"sync"
	"sync/atomic"

	"github.com/premise/premise/index"
)

// Resolver answers whether a version rests on a dead one. It is safe for
// concurrent use and takes no lock.
//
// Deaths only accumulate, and a version depends only on lower numbers. So the
// resolver remembers the seq at which it last found each version valid, and
// trusts that answer unless a version no higher has been killed since.
// BenchmarkStrategies compares this with a plain walk and with a sweep.
type Resolver struct {
	graph *index.Graph
	roots atomic.Pointer[rootLog]
	memo  memo
}

// New returns a resolver that has checked nothing yet. seq is the writer's;
// call Killed for every root cause after it.
func New(g *index.Graph, seq uint64) *Resolver {
	r := &Resolver{graph: g}
	r.roots.Store(&rootLog{{seq: seq}})
	return r
}

// Killed notes that the event at seq killed a version directly. Only the writer
// calls it, before it publishes seq. It needs no undoing: a root too many only
// costs a walk.
func (r *Resolver) Killed(num uint32, seq uint64) { r.roots.Store(r.roots.Load().with(num, seq)) }

// Verdict is the result of resolving a version.
type Verdict uint8

const (
	Valid Verdict = iota
	Dead
	// Overtaken means that the seq is too old to answer for; read again.
	Overtaken
)

// frame is a version on the walk's stack, with the next premise to look at.
type frame struct {
	head *index.Head
	next int
}

var stackPool = sync.Pool{New: func() any { return new([]frame) }}

// Resolve judges the version in head, which is a record's head as of seq.
func (r *Resolver) Resolve(head *index.Head, seq uint64) Verdict {
	roots := *r.roots.Load()
	if verdict, known := r.recall(head.Num, seq, roots); known {
		return verdict
	}
	stack := stackPool.Get().(*[]frame)
	defer stackPool.Put(stack)
	verdict := r.enter(stack, head, head.Num, seq)
	for verdict == Valid && len(*stack) > 0 {
		verdict = r.step(stack, seq, roots)
	}
	// Whatever is still on the stack rests on the version that ended the walk.
	for _, f := range *stack {
		if verdict == Dead {
			r.memo.at(f.head.Num).Store(seq<<1 | deadBit)
		}
	}
	clear(*stack)
	*stack = (*stack)[:0]
	return verdict
}

// step looks at the premises of the version on top of the stack until one needs
// a walk of its own or none is left.
func (r *Resolver) step(stack *[]frame, seq uint64, roots rootLog) Verdict {
	top := &(*stack)[len(*stack)-1]
	for count := top.head.CiteCount(); top.next < count; {
		premise := top.head.Cite(top.next)
		top.next++
		verdict, known := r.recall(premise, seq, roots)
		if !known {
			head, ok := r.graph.AsOf(r.graph.HeadOf(premise), seq)
			if !ok {
				return Overtaken
			}
			return r.enter(stack, head, premise, seq)
		}
		if verdict == Dead {
			return Dead
		}
	}
	r.memo.at(top.head.Num).Store(seq << 1)
	*top = frame{}
	*stack = (*stack)[:len(*stack)-1]
	return Valid
}

// enter pushes version num, unless it was replaced or killed directly.
func (r *Resolver) enter(stack *[]frame, head *index.Head, num uint32, seq uint64) Verdict {
	if death := head.DeathAt(seq); head.Num != num || death != nil && death.Root == num {
		return Dead
	}
	*stack = append(*stack, frame{head: head})
	return Valid
}

// recall returns what the memo says of a version, if that holds at seq.
func (r *Resolver) recall(num uint32, seq uint64, roots rootLog) (_ Verdict, known bool) {
	word := r.memo.at(num).Load()
	checked := word >> 1
	if word&deadBit != 0 {
		return Dead, checked <= seq
	}
	return Valid, checked != 0 && (checked >= seq || roots.spares(num, checked))
}
