package index

import "sync/atomic"

const chunkBits = 12

// column is an array that one writer grows while others read it. Elements
// never move, so they may be atomics.
type column[T any] struct {
	chunks atomic.Pointer[[]*[1 << chunkBits]T]
}

func (c *column[T]) at(i uint32) *T {
	return &(*c.chunks.Load())[i>>chunkBits][i%(1<<chunkBits)]
}

// grow makes every index up to last usable.
func (c *column[T]) grow(last uint32) {
	var chunks []*[1 << chunkBits]T
	if current := c.chunks.Load(); current != nil {
		chunks = *current
	}
	for int(last>>chunkBits) >= len(chunks) {
		grown := append(chunks, new([1 << chunkBits]T))
		c.chunks.Store(&grown)
		chunks = grown
	}
}
