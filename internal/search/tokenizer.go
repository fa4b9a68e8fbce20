package search

import (
	"slices"
	"strings"
)

// tokenizer turns documents into occurrences of terms. It remembers the analysis of each chunk
// (a run of text between spaces), so folding and stemming cost one map lookup for most words.
type tokenizer struct {
	vocabulary *vocabulary
	analyzer   analyzer
	cache      map[string]analysis
	ids        []termID       // the terms of every analysis
	shards     [][]occurrence // the output, split by term; a power of two of them
}

// analysis says that a chunk has the terms ids[start:end], and adds words to a document's length.
type analysis struct{ start, end, words uint32 }

type occurrence struct {
	term termID
	slot uint32
}

func newTokenizer(v *vocabulary) *tokenizer {
	return &tokenizer{vocabulary: v, cache: map[string]analysis{}}
}

func (t *tokenizer) reset(shards int) {
	t.shards = slices.Grow(t.shards[:0], shards)[:shards]
	for i := range t.shards {
		t.shards[i] = t.shards[i][:0]
	}
}

// tokenize outputs the occurrences in one document, and returns its length in words.
func (t *tokenizer) tokenize(slot uint32, texts []string) (words uint32) {
	mask := termID(len(t.shards) - 1)
	for _, text := range texts {
		for chunk, rest := nextChunk(text); chunk != ""; chunk, rest = nextChunk(rest) {
			a, ok := t.cache[chunk]
			if !ok {
				a = t.analyze(chunk)
			}
			words += a.words
			for _, id := range t.ids[a.start:a.end] {
				t.shards[id&mask] = append(t.shards[id&mask], occurrence{id, slot})
			}
		}
	}
	return words
}

func (t *tokenizer) analyze(chunk string) analysis {
	if len(t.cache) >= maxCachedWords || len(t.ids) >= 8*maxCachedWords {
		clear(t.cache)
		t.ids = t.ids[:0]
	}
	chunk = strings.Clone(chunk) // or the cache would keep its whole document alive
	t.analyzer.reset()
	t.analyzer.addChunk(chunk)

	start := len(t.ids)
	t.vocabulary.mu.Lock()
	for _, text := range t.analyzer.terms {
		id, ok := t.vocabulary.ids[text]
		if !ok {
			id = t.vocabulary.insert(strings.Clone(text), term{only: noSlot})
		}
		t.ids = append(t.ids, id)
	}
	t.vocabulary.mu.Unlock()

	a := analysis{uint32(start), uint32(len(t.ids)), t.analyzer.words}
	if len(chunk) <= maxCachedBytes {
		t.cache[chunk] = a
	}
	return a
}

// nextChunk cuts text at ASCII spaces and control codes. The chunk is empty at the end of the text.
func nextChunk(text string) (chunk, rest string) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[start:end], text[end:]
}
