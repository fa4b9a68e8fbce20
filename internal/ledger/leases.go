package ledger

import "math"

type lease struct {
	until  int64
	effect string
}

// leaseQueue is a heap of the leases being held, soonest end first.
type leaseQueue struct {
	held []lease
	at   map[string]int
}

func (q *leaseQueue) Len() int           { return len(q.held) }
func (q *leaseQueue) Less(i, j int) bool { return q.held[i].until < q.held[j].until }

func (q *leaseQueue) Swap(i, j int) {
	q.held[i], q.held[j] = q.held[j], q.held[i]
	q.at[q.held[i].effect], q.at[q.held[j].effect] = i, j
}

func (q *leaseQueue) Push(x any) {
	q.at[x.(lease).effect] = len(q.held)
	q.held = append(q.held, x.(lease))
}

func (q *leaseQueue) Pop() any {
	last := len(q.held) - 1
	delete(q.at, q.held[last].effect)
	q.held = q.held[:last]
	return nil
}

// NextDeadline returns when the first lease ends.
func (l *Ledger) NextDeadline() int64 {
	if l.leases.Len() == 0 {
		return math.MaxInt64
	}
	return l.leases.held[0].until
}

// Due returns an effect whose lease has run out, or nil.
func (l *Ledger) Due(now int64) *Effect {
	if l.leases.Len() == 0 || l.NextDeadline() > now {
		return nil
	}
	return l.Effect(l.leases.held[0].effect)
}
