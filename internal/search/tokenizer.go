package search

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	keyBytes     = 16 // a chunk must be shorter than this to be cached
	cachedTerms  = 3  // and have no more terms than this
	maxCacheBits = 16

	golden = 0x9e3779b97f4a7c15 // the multiplier of Fibonacci hashing
)

// tokenizer turns documents into occurrences of terms. It remembers the analysis of short chunks
// (runs of text between spaces), so most words are folded, stemmed and numbered by one table read.
type tokenizer struct {
	vocabulary *vocabulary
	analyzer   analyzer
	cache      []analysis     // direct-mapped; a power of two
	padded     []byte         // the current text, with room to read a whole key at its end
	ids        []termID       // of the current document
	counts     []termCount    // all zero between documents
	distinct   []uint32       // the places in counts that are in use
	shards     [][]occurrence // the output, split by term; a power of two
}

// chunkKey is the bytes of a chunk, filled up with zeros.
type chunkKey struct{ low, high uint64 }

type analysis struct {
	key          chunkKey
	ids          [cachedTerms]termID
	terms, words uint16
}

type termCount struct {
	term  termID
	count uint32
}

type occurrence struct {
	termCount
	slot uint32
}

// reset empties the output, and sizes the cache for a batch of so many documents.
func (t *tokenizer) reset(shards, docs int) {
	if size := 1 << min(bits.Len(uint(docs))+7, maxCacheBits); size > len(t.cache) {
		t.cache = make([]analysis, size)
	}
	t.shards = slices.Grow(t.shards[:0], shards)[:shards]
	for i := range t.shards {
		t.shards[i] = t.shards[i][:0]
	}
}

// tokenize outputs the occurrences in one document, and returns its length in words.
func (t *tokenizer) tokenize(slot uint32, texts []string) (words uint32) {
	t.ids = t.ids[:0]
	for _, text := range texts {
		words += t.addText(text)
	}
	t.tally(slot)
	return words
}

// tally outputs each distinct id with its count, using a scratch hash table.
func (t *tokenizer) tally(slot uint32) {
	size := 4 << bits.Len(uint(len(t.ids)))
	t.counts = slices.Grow(t.counts[:0], size)[:size]
	t.distinct = slices.Grow(t.distinct[:0], len(t.ids))[:len(t.ids)]
	counts, distinct, n := t.counts, t.distinct, 0
	for _, id := range t.ids {
		i := int(uint64(id)*golden>>32) & (size - 1)
		// One test for "taken by another id", which is rare, where two would be unpredictable.
		for uint64(counts[i].count)*uint64(counts[i].term^id) != 0 {
			i = (i + 1) & (size - 1)
		}
		distinct[n] = uint32(i)
		if counts[i].count == 0 {
			n++
		}
		counts[i] = termCount{id, counts[i].count + 1}
	}
	for _, i := range distinct[:n] {
		shard := &t.shards[int(counts[i].term)&(len(t.shards)-1)]
		*shard = append(*shard, occurrence{counts[i], slot})
		counts[i] = termCount{}
	}
}

func (t *tokenizer) addText(text string) (words uint32) {
	t.padded = append(append(t.padded[:0], text...), make([]byte, keyBytes)...)
	padded, cache, ids := t.padded, t.cache, t.ids
	for at := 0; at < len(text); at++ {
		key, size := readKey(padded[at:])
		if size == 0 {
			continue
		}
		cached := &cache[key.hash()&(len(cache)-1)]
		if cached.key == key {
			// Copying every id and cutting back avoids a branch on their number.
			ids = append(ids, cached.ids[0], cached.ids[1], cached.ids[2])[:len(ids)+int(cached.terms)]
			words += uint32(cached.words)
			at += size
			continue
		}
		chunk, _ := nextChunk(text[at:])
		start := len(ids)
		ids = t.appendTerms(ids, chunk)
		if size < keyBytes && len(ids)-start <= cachedTerms {
			cached.key, cached.words = key, uint16(t.analyzer.words)
			cached.terms = uint16(copy(cached.ids[:], ids[start:]))
		}
		words += t.analyzer.words
		at += len(chunk)
	}
	t.ids = ids
	return words
}

func (t *tokenizer) appendTerms(ids []termID, chunk string) []termID {
	t.analyzer.reset()
	t.analyzer.addChunk(chunk)
	t.vocabulary.mu.Lock()
	defer t.vocabulary.mu.Unlock()
	for _, text := range t.analyzer.terms {
		ids = append(ids, t.vocabulary.intern(text))
	}
	return ids
}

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
