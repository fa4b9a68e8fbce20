package search

import (
	"encoding/binary"
	"math/bits"
)

const (
	keyBytes     = 16 // a chunk must be shorter than this to be cached
	cachedTerms  = 3  // and have no more terms than this
	maxCacheBits = 16 // 4 MiB

	golden = 0x9e3779b97f4a7c15 // the multiplier of Fibonacci hashing
)

// chunkCache remembers the analysis of short chunks (runs of text between spaces), so that most
// words are folded, stemmed and numbered by reading one cache line. Its length is a power of two.
// A new entry goes second in its pair and moves up when used, so one-off words evict only each other.
type chunkCache [][2]analysis

// chunkKey is the bytes of a chunk, filled up with zeros.
type chunkKey struct{ low, high uint64 }

type analysis struct {
	key          chunkKey
	ids          [cachedTerms]termID
	terms, words uint16
}

// reserve sizes the cache for a batch of so many documents.
func (c *chunkCache) reserve(docs int) {
	if size := 1 << min(bits.Len(uint(docs))+6, maxCacheBits); size > len(*c) {
		*c = make(chunkCache, size)
	}
}

func (c chunkCache) pair(key chunkKey) *[2]analysis { return &c[key.hash()&(len(c)-1)] }

// readKey returns the first keyBytes of the chunk at the start of text, and how many there are.
func readKey(text []byte) (chunkKey, int) {
	low, size := cutAtSpace(binary.LittleEndian.Uint64(text))
	continues := -uint64(size / 8) // all ones or all zeros
	high, more := cutAtSpace(binary.LittleEndian.Uint64(text[8:]) & continues)
	return chunkKey{low, high}, size + more
}

// cutAtSpace keeps, of eight bytes, those before the first space or control code.
func cutAtSpace(eight uint64) (kept uint64, size int) {
	const each = 0x0101010101010101
	spaces := (eight - each*(' '+1)) &^ eight & (each * 0x80) // exact up to the lowest bit set
	return eight & ((spaces&-spaces)>>7 - 1), bits.TrailingZeros64(spaces) / 8
}

func (k chunkKey) hash() int {
	return int((k.low ^ k.high*golden) * golden >> (64 - maxCacheBits))
}
