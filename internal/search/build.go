package search

import (
	"math/bits"
	"runtime"
	"sync"
)

// docsPerWorker bounds a round, and so the occurrences held in memory.
const docsPerWorker = 1024

// indexText gives docs the next slots in lengths and the postings. In each round the workers
// first share out the documents, to tokenise them, and then the terms, to extend their postings.
func (x *Index) indexText(docs []Doc) {
	workers := max(1, min(runtime.GOMAXPROCS(0), len(docs)/(docsPerWorker/8)))
	shards := 1 << (bits.Len(uint(workers)) - 1)
	tokenizers := make([]*tokenizer, workers)
	for i := range tokenizers {
		tokenizers[i] = x.tokenizers.Get().(*tokenizer)
		defer x.tokenizers.Put(tokenizers[i])
	}
	for len(docs) > 0 {
		round := docs[:min(len(docs), workers*docsPerWorker)]
		docs = docs[len(round):]
		first := len(x.lengths)
		x.lengths = append(reserve(x.lengths, len(round)+len(docs)), make([]uint32, len(round))...)

		inParallel(workers, func(worker int) {
			t := tokenizers[worker]
			t.reset(shards, len(round))
			for i := worker * len(round) / workers; i < (worker+1)*len(round)/workers; i++ {
				x.lengths[first+i] = t.tokenize(uint32(first+i), round[i].Text)
			}
		})
		inParallel(shards, func(shard int) {
			terms, lengths := x.vocabulary.terms, x.lengths
			for _, t := range tokenizers {
				for _, o := range t.shards[shard] {
					terms[o.term].add(o.slot, o.count, lengths)
				}
			}
		})
	}
}

func inParallel(n int, work func(i int)) {
	var wg sync.WaitGroup
	for i := 1; i < n; i++ {
		wg.Go(func() { work(i) })
	}
	work(0)
	wg.Wait()
}
