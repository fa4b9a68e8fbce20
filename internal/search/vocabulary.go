package search

import (
	"hash/maphash"
	"slices"
	"sync"
)

type termID uint32

// vocabulary numbers the terms. It is an open-addressed table over one block of text: with an id
// or number in most documents, a map of strings was the largest cost in both time and memory.
type vocabulary struct {
	mu sync.Mutex // among the workers of one Add

	terms   []term // by termID
	text    []byte
	buckets []bucket // a power of two, at most three quarters full
}

type bucket struct {
	hash uint32 // 0 in an empty bucket
	id   termID
}

var hashSeed = maphash.MakeSeed()

func newVocabulary() *vocabulary { return &vocabulary{buckets: make([]bucket, 16)} }

func (v *vocabulary) spelling(t *term) []byte { return v.text[t.textStart:][:t.textLength] }

// find returns the term spelt text, or nil.
func (v *vocabulary) find(text string) *term {
	if b, _ := v.probe(text); b.hash != 0 {
		return &v.terms[b.id]
	}
	return nil
}

// intern returns the id of text, adding it with no occurrences if it is new.
func (v *vocabulary) intern(text string) termID {
	b, hash := v.probe(text)
	if b.hash != 0 {
		return b.id
	}
	id := termID(len(v.terms))
	*b = bucket{hash, id}
	v.terms = append(reserve(v.terms, 1), term{only: noSlot, textStart: len(v.text), textLength: uint8(len(text))})
	v.text = append(reserve(v.text, len(text)), text...)
	if len(v.terms) > len(v.buckets)/4*3 {
		v.grow()
	}
	return id
}

// probe returns the bucket that holds text, or the empty one where it belongs.
func (v *vocabulary) probe(text string) (*bucket, uint32) {
	hash := max(1, uint32(maphash.String(hashSeed, text)))
	for i := hash; ; i++ {
		b := &v.buckets[i&uint32(len(v.buckets)-1)]
		if b.hash == 0 || b.hash == hash && string(v.spelling(&v.terms[b.id])) == text {
			return b, hash
		}
	}
}

func (v *vocabulary) grow() {
	buckets := make([]bucket, 2*len(v.buckets))
	mask := uint32(len(buckets) - 1)
	for _, b := range v.buckets {
		if b.hash == 0 {
			continue
		}
		i := b.hash
		for buckets[i&mask].hash != 0 {
			i++
		}
		buckets[i&mask] = b
	}
	v.buckets = buckets
}

// reserve makes room for n more elements by doubling. A large slice that append grows
// is copied about five times over.
func reserve[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}
