package state

// lastFew shares one copy of a value among the events that have it. It holds a
// few, since a run of writes takes turns among a few lanes.
type lastFew[T comparable] struct {
	held [4]*T
	next int
}

// share returns the copy of value that it holds, or else the one that keep makes.
func (l *lastFew[T]) share(value *T, keep func(T) *T) *T {
	for _, held := range l.held {
		if held != nil && *held == *value {
			return held
		}
	}
	l.next = (l.next + 1) % len(l.held)
	l.held[l.next] = keep(*value)
	return l.held[l.next]
}
