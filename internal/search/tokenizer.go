package search

import (
	"math/bits"
	"slices"
)

// tokenizer turns documents into occurrences of terms.
type tokenizer struct {
	vocabulary *vocabulary
	analyzer   analyzer
	cache      chunkCache

	padded   []byte      // the current text, with room to read a whole key at its end
	ids      []termID    // of the current document
	counts   []termCount // all zero between documents
	distinct []uint32    // the places in counts that are in use

	shards [shardCount][]occurrence // the output, split by term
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
func (t *tokenizer) reset(docs int) {
	t.cache.reserve(docs)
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
		shard := &t.shards[counts[i].term/8%shardCount] // eight terms fill whole cache lines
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
		pair := cache.pair(key)
		if pair[1].key == key {
			pair[0], pair[1] = pair[1], pair[0]
		}
		if cached := &pair[0]; cached.key == key {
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
			cached := &pair[1]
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
